//! A folder to run in, with its own cache and an emulated cgroup.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, Output, Stdio};
use std::time::Duration;

use serde_json::Value;
use tempfile::TempDir;

use crate::machine::{repository, succeed};

pub const BINARY: &str = env!("CARGO_BIN_EXE_gputriage");
/// For a script: what the kernel does to the counter when it kills for memory.
pub const RAISE_COUNTER: &str = "echo oom_kill 8 > root/sys/fs/cgroup/job/memory.events";

pub struct Place(TempDir);

impl Place {
    /// A job with 32 GiB on a machine with 256, whose cgroup has seen seven kills before.
    pub fn new() -> Self {
        let place = Self(TempDir::new().unwrap());
        place.write("root/proc/self/cgroup", "0::/job\n");
        place.write("root/proc/meminfo", "MemTotal: 268435456 kB\n");
        place.write("root/sys/fs/cgroup/job/memory.max", "34359738368\n");
        let events = "oom 9\noom_kill 7\noom_group_kill 0\n";
        place.write("root/sys/fs/cgroup/job/memory.events", events);
        place
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path());
        command.env("XDG_CACHE_HOME", self.path("cache"));
        command.env("GPUTRIAGE", BINARY).stdin(Stdio::null());
        command
    }

    pub fn run(&self, options: &[&str], words: &[&str]) -> Command {
        let mut command = self.program(BINARY);
        command
            .args(["run", "--system-root"])
            .arg(self.path("root"));
        command.args(options).arg("--").args(words);
        command
    }

    pub fn script(&self, script: &str) -> Command {
        self.run(&["--no-probe", "--format=json"], &["sh", "-c", script])
    }

    pub fn diagnose(&self, script: &str) -> Value {
        diagnosis_in(&self.script(script).output().unwrap())
    }

    /// Builds `print_signals.c`, and returns the command that runs it.
    pub fn signal_printer(&self) -> &'static str {
        let mut gcc = self.program("gcc");
        gcc.arg(repository().join("tests/run/print_signals.c"));
        succeed(gcc.args(["-o", "print_signals"]));
        "./print_signals"
    }

    pub fn kept_runs(&self) -> Vec<PathBuf> {
        let runs = fs::read_dir(self.path("cache/gputriage/runs"));
        let runs = runs.into_iter().flatten();
        runs.map(|entry| entry.unwrap().path()).collect()
    }

    pub fn kept(&self, name: &str) -> String {
        fs::read_to_string(self.kept_runs()[0].join(name)).unwrap()
    }
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

pub fn diagnosis_in(output: &Output) -> Value {
    let errors = text(&output.stderr);
    let start = errors.rfind("\n{\n").unwrap_or_else(|| panic!("{errors}"));
    serde_json::from_str(&errors[start..]).unwrap()
}

/// Starts a command that prints a line when it is ready, and waits for that line.
pub fn start(command: &mut Command) -> (Child, BufReader<ChildStdout>) {
    let piped = command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = piped.spawn().unwrap();
    let mut stdout = BufReader::new(child.stdout.take().unwrap());
    stdout.read_line(&mut String::new()).unwrap();
    (child, stdout)
}

pub fn send(child: &Child, signal: i32) {
    send_to(child.id().cast_signed(), signal);
}

pub fn send_to(target: i32, signal: i32) {
    // SAFETY: the target is a process or group that the test started and has not waited for.
    assert_eq!(unsafe { libc::kill(target, signal) }, 0);
}

/// The fields of `/proc/PID/stat` from the state on.
fn statistics(pid: i32) -> Option<String> {
    let text = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    Some(text.rsplit_once(") ")?.1.to_owned())
}

pub fn state_of(pid: i32) -> Option<char> {
    statistics(pid)?.chars().next()
}

pub fn children_of(parent: &Child) -> Vec<i32> {
    let parent = parent.id().to_string();
    let entries = fs::read_dir("/proc").unwrap().flatten();
    let all = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    all.filter(|&pid| statistics(pid).is_some_and(|it| it.split(' ').nth(1) == Some(&parent)))
        .collect()
}

#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    assert!((0..1500).any(|_| {
        std::thread::sleep(Duration::from_millis(20));
        holds()
    }));
}
