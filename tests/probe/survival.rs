//! The probe ends in time with a valid report, whatever the machine does, and gives nobody away.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use gputriage_core::report::KernelStatus::*;
use gputriage_core::report::{IncidentKind, Report, TrialStatus};

use crate::gpus::statuses;
use crate::machine::*;

const SHORT_LIMIT: [&str; 2] = ["--time-limit", "8"];

fn incidents(report: &Report) -> Vec<(&str, IncidentKind)> {
    report
        .incidents
        .iter()
        .map(|it| (it.check.as_str(), it.kind))
        .collect()
}

fn eventually(mut holds: impl FnMut() -> bool) -> bool {
    (0..500).any(|_| {
        thread::sleep(Duration::from_millis(20));
        holds()
    })
}

/// A compiler that starts a child of its own, which records its id and never ends.
fn hanging_nvcc(machine: Machine) -> Machine {
    let compile = format!("sleep 600 & echo $! > {}; wait", machine.path("pid"));
    machine.toolkit("usr/local/cuda", "12.4", &compile)
}

fn assert_compiler_is_gone(machine: &Machine) {
    let pid = fs::read_to_string(machine.path("pid")).unwrap();
    let state = || fs::read_to_string(format!("/proc/{}/stat", pid.trim()));
    assert!(eventually(
        || state().map_or(true, |state| state.contains(") Z "))
    ));
}

#[test]
fn a_machine_with_nothing_takes_under_a_second() {
    let machine = Machine::bare();
    let timed = |_| {
        let started = Instant::now();
        succeed(&mut machine.command());
        started.elapsed()
    };
    // The other tests share the cores.
    assert!((0..10).map(timed).any(|took| took < Duration::from_secs(1)));
    let report = machine.probe();
    assert_eq!((report.gpus.len(), report.python), (0, None));
}

#[test]
fn everything_hanging_at_once_ends_within_thirty_seconds() {
    let machine = hanging_nvcc(Machine::with_gpus(&[A100, A100]))
        .faults("nvmlDeviceGetName@1=hang,launch:bf16_fma=hang")
        .script("bin/python", "sleep 600");
    // Reading this file blocks, as on a dead network mount.
    let machine = machine.without("proc/meminfo");
    succeed(Command::new("mkfifo").arg(machine.path("proc/meminfo")));
    let started = Instant::now();
    let report = machine.probe();
    assert!(started.elapsed() < Duration::from_secs(30));

    let hangs = ["nvml", "kernels", "system"].map(|check| (check, IncidentKind::Hang));
    assert!(
        hangs.iter().all(|hang| incidents(&report).contains(hang)),
        "{report:?}"
    );
    assert_eq!(
        report.gpus[0].index,
        Some(0),
        "what NVML said before it hung is kept"
    );
    assert_eq!(statuses(&report.gpus[1]), [Passed, Failed, Skipped]);
    assert!(report.python.unwrap().error.unwrap().contains("no answer"));
    assert_eq!(
        report.toolchain.unwrap().nvcc_fused_adam.status,
        TrialStatus::Skipped
    );
    assert_compiler_is_gone(&machine);
}

#[test]
fn a_driver_that_hangs_on_starting_is_an_incident() {
    let machine = Machine::with_gpus(&[V100]).faults("nvmlInit=hang,cuInit=hang");
    let report = machine.args(&SHORT_LIMIT).probe();
    assert_eq!(
        incidents(&report),
        [("nvml", IncidentKind::Hang), ("cuda", IncidentKind::Hang)]
    );
    assert_eq!(
        report.driver.unwrap().version.as_deref(),
        Some("570.133.07")
    );
}

#[test]
fn crashes_cost_only_their_own_check() {
    let report = Machine::with_gpus(&[RTX_4090])
        .faults("nvmlInit=crash,launch:shfl_sync=crash")
        .probe();
    assert_eq!(
        incidents(&report),
        [
            ("nvml", IncidentKind::Crash),
            ("kernels", IncidentKind::Crash)
        ]
    );
    assert!(report.incidents[0].detail.contains("SIGABRT"));
    assert_eq!(statuses(&report.gpus[0]), [Failed, Passed, Passed]);

    let report = Machine::with_gpus(&[RTX_4090])
        .faults("cuInit=crash")
        .probe();
    assert_eq!(statuses(&report.gpus[0]), [Skipped; 3]);
}

#[test]
fn a_banner_becomes_a_line_of_the_report() {
    let report = Machine::with_gpus(&[RTX_4090])
        .faults("nvmlInit=banner")
        .probe();
    assert_eq!(incidents(&report), [("nvml", IncidentKind::Output)]);
    assert!(
        report.incidents[0]
            .detail
            .contains("a banner with no line end")
    );
    assert_eq!(report.gpus[0].index, Some(0));
}

#[test]
fn a_compiler_that_floods_leaves_a_small_report() {
    let machine = Machine::bare().toolkit(
        "usr/local/cuda",
        "12.4",
        "yes error | head -c 9000000; exit 1",
    );
    assert!(machine.probe_json().len() < 8000);
}

#[test]
fn without_a_temporary_folder_only_the_builds_are_skipped() {
    let machine = Machine::with_gpus(&[RTX_4090]).toolkit("usr/local/cuda", "12.4", "");
    let report = machine.env_path("TMPDIR", "absent").probe();
    assert_eq!(statuses(&report.gpus[0]), [Passed; 3]);
    let trial = report.toolchain.unwrap().nvcc_fused_adam;
    assert_eq!(trial.detail.unwrap(), "no temporary folder could be made");
}

#[test]
fn an_interruption_leaves_nothing_behind() {
    let machine = hanging_nvcc(Machine::bare());
    let mut probe = machine.command().stderr(Stdio::null()).spawn().unwrap();
    assert!(eventually(
        || fs::read(machine.path("pid")).is_ok_and(|pid| !pid.is_empty())
    ));
    // SAFETY: the id is that of our own child, not yet waited for.
    unsafe { libc::kill(probe.id().cast_signed(), libc::SIGINT) };
    assert_eq!(probe.wait().unwrap().code(), Some(130));
    machine.assert_tidy();
    assert_compiler_is_gone(&machine);
}

#[test]
fn the_report_names_nobody() {
    let complaint = "echo \"$HOME/x.h: ingrid@rack7-gpu3 from 192.168.4.17, licence key hf_abcdefghijklmnopqrstuv\"; exit 1";
    let uuid = "GPU-5eedf00d-0a1b-4c2d-8e3f-012345678900";
    let machine = Machine::with_gpus(&[A100])
        .toolkit("scratch/ingrid/cuda", "12.4", complaint)
        .env_path("CUDA_HOME", "scratch/ingrid/cuda")
        .python("3.11.9", &["secret_project-1.0"])
        .env("USER", "ingrid")
        .env("HOSTNAME", "rack7-gpu3.example.org")
        .env("NVIDIA_VISIBLE_DEVICES", uuid)
        .env("HF_TOKEN", "hunter2")
        .env("MASTER_ADDR", "head-node");
    let json = machine.probe_json();
    for secret in [
        "ingrid",
        "rack7",
        "192.168",
        "hf_abc",
        "5eed",
        "hunter2",
        "head-node",
        "secret",
        "0000:01",
    ] {
        assert!(!json.contains(secret), "{secret} in {json}");
    }
    assert!(
        json.contains("~/x.h") && json.contains("scratch/USER/cuda"),
        "{json}"
    );
}

#[test]
fn the_report_goes_to_a_file_or_is_not_lost() {
    let machine = Machine::bare();
    let output = machine
        .command()
        .args(["-o", &machine.path("report.json")])
        .output()
        .unwrap();
    assert!(output.status.success() && output.stdout.is_empty());
    assert!(String::from_utf8_lossy(&output.stderr).contains("asking the driver"));
    Report::parse(&fs::read_to_string(machine.path("report.json")).unwrap()).unwrap();

    let output = machine
        .command()
        .args(["-o", "absent/report.json"])
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(
        String::from_utf8_lossy(&output.stderr).contains("absent/report.json cannot be written")
    );
    Report::parse(&String::from_utf8_lossy(&output.stdout)).unwrap();

    let output = machine
        .command()
        .args(["--python", "absent/python"])
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("absent/python: no such program"));
}

#[test]
fn a_write_that_fails_half_way_leaves_what_was_there() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("old.json"), "old").unwrap();
    std::os::unix::fs::symlink("absent.json", folder.path().join("link.json")).unwrap();
    for name in ["old.json", "new.json", "link.json"] {
        let script = r#"trap '' XFSZ; ulimit -f 1; exec "$0" probe -o "$1""#;
        let output = Command::new("sh")
            .args(["-c", script, env!("CARGO_BIN_EXE_gputriage"), name])
            .current_dir(&folder)
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(2));
        Report::parse(&String::from_utf8_lossy(&output.stdout)).unwrap();
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
        assert_eq!(fs::read(folder.path().join("old.json")).unwrap(), b"old");
    }
}

#[test]
fn a_link_a_private_file_and_a_pipe_stay_what_they_are() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let machine = Machine::bare();
    let (file, link) = (machine.path("report.json"), machine.path("latest.json"));
    fs::write(&file, "old").unwrap();
    fs::set_permissions(&file, PermissionsExt::from_mode(0o640)).unwrap();
    symlink(&file, &link).unwrap();
    machine.command().args(["-o", &link]).output().unwrap();
    Report::parse(&fs::read_to_string(&file).unwrap()).unwrap();
    assert!(fs::symlink_metadata(&link).unwrap().is_symlink());
    assert_eq!(
        fs::metadata(&file).unwrap().permissions().mode() & 0o777,
        0o640
    );

    let piped = machine
        .command()
        .args(["-o", "/dev/stdout"])
        .output()
        .unwrap();
    assert!(piped.status.success());
    Report::parse(&String::from_utf8_lossy(&piped.stdout)).unwrap();
}

#[test]
fn a_job_log_behind_a_descriptor_keeps_its_lines_and_the_report() {
    for (name, redirection) in [
        ("/dev/stdout", ">>job.out 2>&1"),
        ("/dev/stdout", ">job.out 2>&1"),
        ("/dev/fd/1", ">job.out 2>&1"),
        ("/dev/stderr", "2>job.out"),
        ("/dev/fd/3", "3>>job.out 2>&3"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let job = r#"{ echo before >&2; "$0" probe -o "$1"; echo after >&2; }"#;
        let script = format!("{job} {redirection}");
        Command::new("sh")
            .args(["-c", &script, env!("CARGO_BIN_EXE_gputriage"), name])
            .current_dir(&folder)
            .output()
            .unwrap();
        let log = fs::read_to_string(folder.path().join("job.out")).unwrap();
        assert!(log.starts_with("before\n"), "{log}");
        assert!(log.ends_with("after\n"), "{log}");
        let (start, end) = (log.find("\n{\n"), log.find("\n}\n"));
        Report::parse(&log[start.expect(&log)..end.expect(&log) + 2]).unwrap();
        assert!(!log.contains(&format!("--probe {name}")), "{log}");
    }
}
