//! A stand-in for `libcuda` and `libnvidia-ml` that executes the PTX it is given.
//!
//! The tests compile this folder to a shared library with plain rustc, and set it up through the environment:
//! - `FAKE_GPUS`: `name|major.minor|total MiB|used MiB|flags`, separated by `;`.
//! - `FAKE_DRIVER`: `version|newest CUDA`, such as `550.54.14|12040`.
//! - `FAKE_FAULTS`: `call=what`, separated by `,`. `what` is an error code, `hang`, `crash`, `killed`,
//!   `banner`, a delay such as `8s`, or `1.2s-in-turn`, a delay that one process has at a time.
//!   `call@N` is that call for GPU N only, and `launch:ENTRY` is the launch of one kernel.
//! - `FAKE_CALL_LOG`: a file to which each call adds its name.
//! - `FAKE_PTX_EDIT`: `old=>new`, applied to every module as a broken GPU or compiler would.
#![allow(non_snake_case)]

mod cuda;
mod nvml;
mod ptx;

use std::env;
use std::ffi::c_char;
use std::fs::File;
use std::io::Write;
use std::time::Duration;

struct Gpu {
    index: usize,
    name: String,
    capability: (i32, i32),
    total: u64,
    used: u64,
    flags: String,
}

impl Gpu {
    fn has(&self, flag: &str) -> bool {
        self.flags.split(' ').any(|own| own == flag)
    }

    fn uuid(&self) -> u128 {
        0x5eed_f00d_0a1b_4c2d_8e3f_0123_4567_8900 + self.index as u128
    }
}

fn setting(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

fn gpus() -> Vec<Gpu> {
    let parse = |(index, spec): (usize, &str)| {
        let fields: Vec<&str> = spec.split('|').collect();
        let (major, minor) = fields[1].split_once('.').unwrap();
        Gpu {
            index,
            name: fields[0].to_owned(),
            capability: (major.parse().unwrap(), minor.parse().unwrap()),
            total: fields[2].parse::<u64>().unwrap() << 20,
            used: fields[3].parse::<u64>().unwrap() << 20,
            flags: fields[4].to_owned(),
        }
    };
    let specs = setting("FAKE_GPUS");
    specs.split_terminator(';').enumerate().map(parse).collect()
}

fn driver() -> (String, i32) {
    let spec = setting("FAKE_DRIVER");
    let (version, ceiling) = spec.split_once('|').unwrap();
    (version.to_owned(), ceiling.parse().unwrap())
}

fn fault(call: &str) -> Result<(), u32> {
    let faults = setting("FAKE_FAULTS");
    let mut planned = faults.split(',').filter_map(|fault| fault.split_once('='));
    match planned.find(|(name, _)| *name == call) {
        None => Ok(()),
        Some((_, "hang")) => loop {
            std::thread::park();
        },
        Some((_, "crash")) => std::process::abort(),
        Some((_, "banner")) => {
            let _ = std::io::stdout().write_all(b"{ \xff a banner with no line end");
            std::io::stdout().flush().map_err(|_| 999)
        }
        Some((_, "killed")) => {
            let mut shell = std::process::Command::new("/bin/sh");
            let _ = shell.args(["-c", "kill -KILL $PPID"]).status();
            Ok(())
        }
        Some((_, delay)) if delay.contains('s') => {
            let (seconds, manner) = delay.split_once('s').unwrap();
            let turn = File::open(setting("HOME")).unwrap();
            if manner == "-in-turn" {
                turn.lock().unwrap();
            }
            std::thread::sleep(Duration::from_secs_f32(seconds.parse().unwrap()));
            Ok(())
        }
        Some((_, code)) => Err(code.parse().unwrap()),
    }
}

/// Runs the body of a call, unless a fault is planned for it.
fn call(name: &str, body: impl FnOnce() -> Result<(), u32>) -> u32 {
    let mut options = File::options();
    if let Ok(mut log) = options
        .append(true)
        .create(true)
        .open(setting("FAKE_CALL_LOG"))
    {
        log.write_all(format!("{name}\n").as_bytes()).unwrap();
    }
    fault(name).and_then(|()| body()).err().unwrap_or(0)
}

/// Where a call writes its answer.
#[repr(transparent)]
struct Out<T>(*mut T);

impl<T> Out<T> {
    fn set(self, value: T) -> Result<(), u32> {
        if self.0.is_null() {
            return Err(1);
        }
        // SAFETY: the caller of a C function answers for its pointers.
        unsafe { self.0.write(value) };
        Ok(())
    }
}

impl Out<c_char> {
    fn set_text(self, text: &str, capacity: usize) -> Result<(), u32> {
        let bytes = text.bytes().take(capacity - 1).chain([0]);
        let mut bytes = bytes.enumerate();
        bytes.try_for_each(|(at, byte)| Out(self.0.wrapping_add(at)).set(byte as c_char))
    }
}
