//! A cgroup that is OOM-killed as a whole, emulated by SIGKILL to the wrapper and the command together.

use std::os::unix::process::CommandExt;

use serde_json::Value;

use crate::place::{BINARY, Place, eventually, send_to, start};

const STEPS: &str = "for n in $(seq 60); do echo \"Epoch 1, step $n/900, loss: 0.$n\"; done";

/// Runs the script until `file` holds `wanted`, and kills everything.
fn kill_after(place: &Place, script: &str, file: &str, wanted: &str) {
    let mut command = place.script(&format!("echo; {script}; exec sleep 60"));
    let (mut wrapper, _stdout) = start(command.process_group(0));
    eventually(|| place.kept(file).contains(wanted));
    send_to(-wrapper.id().cast_signed(), libc::SIGKILL);
    wrapper.wait().unwrap();
}

fn diagnose(place: &Place, files: &[&str]) -> Value {
    let mut command = place.program(BINARY);
    command.current_dir(&place.kept_runs()[0]);
    let output = command.args(["diagnose", "--format=json"]).args(files);
    serde_json::from_slice(&output.output().unwrap().stdout).unwrap()
}

#[test]
fn what_is_on_disk_is_never_called_healthy() {
    let finished = format!("{STEPS}; echo Training finished");
    for (script, last) in [("true", "\n"), (STEPS, "step 60/"), (&finished, "finished")] {
        let place = Place::new();
        kill_after(&place, script, "output.log", last);
        for files in [&["output.log"][..], &["output.log", "record.txt"]] {
            let diagnosis = diagnose(&place, files);
            assert_eq!(diagnosis["verdict"], "undetermined", "{script} {files:?}");
            assert_eq!(diagnosis["findings"][0]["cause"], "host-out-of-memory");
        }
    }
}

#[test]
fn a_cgroup_that_was_nearly_full_is_the_likely_cause() {
    let gib = |count: u64| count << 30;
    for (statistics, verdict) in [
        (format!("anon {}\nshmem {}", gib(25), gib(6)), "diagnosed"),
        (format!("rss 0\ntotal_rss {}", gib(31)), "diagnosed"),
        (format!("anon {}\nfile {}", gib(2), gib(30)), "undetermined"),
    ] {
        let place = Place::new();
        // The new limit shows that the wrapper has looked since.
        let script = format!(
            "{STEPS}; cd root/sys/fs/cgroup/job; echo '{statistics}' > memory.stat; sleep 1; echo {} > memory.max",
            gib(33)
        );
        kill_after(&place, &script, "record.txt", "33792 MiB");
        let diagnosis = diagnose(&place, &["output.log", "record.txt"]);
        assert_eq!(diagnosis["verdict"], verdict, "{statistics}");
        assert_eq!(diagnosis["findings"][0]["cause"], "host-out-of-memory");
    }
}

#[test]
fn an_error_whose_line_had_not_ended_is_kept_and_comes_first() {
    let place = Place::new();
    let script = "printf 'RuntimeError: CUDA error: device-side assert triggered' >&2";
    kill_after(&place, script, "output.log", "triggered");
    let diagnosis = diagnose(&place, &["output.log", "record.txt"]);
    assert_eq!(diagnosis["findings"][0]["cause"], "device-side-assert");
}
