//! Healthy hardware is not blamed. The machines are emulated by the fake driver.

use gputriage_core::diagnosis::{Diagnosis, Verdict};
use gputriage_core::report::KernelStatus::*;
use gputriage_core::report::Report;

use crate::gpus::statuses;
use crate::machine::*;
use crate::used::{alone, answer, diagnose, notes, with_log};

const GH200: &str = "NVIDIA GH200 480GB|9.0|97871|97400|numa";

fn read(report: &Report) -> Diagnosis {
    diagnose(&[("report.json", &report.to_json())])
}

/// Findings and forecasts.
fn causes(diagnosis: &Diagnosis) -> Vec<&str> {
    let all = diagnosis.findings.iter().chain(&diagnosis.forecasts);
    let all = all.map(|finding| finding.cause.as_str());
    // These two are of the machine that runs the test.
    all.filter(|cause| !["disk-full", "shared-memory-too-small"].contains(cause))
        .collect()
}

#[test]
fn a_slow_node_runs_out_of_time_and_nothing_fails() {
    let slow = "cuInit=8s,cuDevicePrimaryCtxRetain=1.2s-in-turn,cuModuleLoadDataEx=0.5s";
    let report = Machine::with_gpus(&[A100; 8]).faults(slow).probe();
    let all: Vec<_> = report.gpus.iter().flat_map(statuses).collect();
    assert!(all.contains(&Skipped) && !all.contains(&Failed), "{all:?}");
    assert_eq!(causes(&read(&report)), [""; 0]);
}

#[test]
fn only_a_kernel_with_ample_time_of_its_own_has_hung() {
    let cases = [
        ("launch:bf16_fma@0=hang", "18", Failed),
        ("launch:bf16_fma@0=hang", "7", Skipped),
        ("cuModuleLoadDataEx=hang", "18", Skipped),
        // It may be waiting for the driver, which is still making the other context.
        (
            "launch:bf16_fma@0=hang,cuDevicePrimaryCtxRetain@1=hang",
            "18",
            Skipped,
        ),
        ("launch:bf16_fma@0=killed", "18", Skipped),
    ];
    std::thread::scope(|scope| {
        for (faults, limit, expected) in cases {
            scope.spawn(move || {
                let machine = Machine::with_gpus(&[A100, A100]).faults(faults);
                let report = machine.args(&["--time-limit", limit]).probe();
                assert_eq!(statuses(&report.gpus[0])[1], expected, "{faults} {limit}");
                let is_blamed = causes(&read(&report)).contains(&"gpu-hardware-fault");
                assert_eq!(is_blamed, expected == Failed, "{faults} {limit}");
            });
        }
    });
}

#[test]
fn under_mps_exclusive_mode_shuts_nobody_out() {
    let served = |flags| Machine::with_gpus(&[&A100.replace("|0|", flags)]);
    let old_driver = || served("|30|exclusive ").driver("535.183.01", 12020);
    let daemon = "tmp/nvidia-mps/control";
    for (machine, is_client) in [
        (served("|30|exclusive mps "), true),
        (old_driver().file(daemon, ""), true),
        (old_driver(), false),
        (served("|30|exclusive ").file(daemon, ""), false),
    ] {
        let report = Report::parse(&succeed(&mut machine.command())).unwrap();
        let expected = if is_client { Passed } else { Skipped };
        assert_eq!(statuses(&report.gpus[0]), [expected; 3]);
        assert_eq!(causes(&read(&report)).contains(&"gpu-busy"), !is_client);
    }
}

#[test]
fn the_errors_of_mps_are_not_the_hardwares() {
    for code in 805..=810 {
        for call in ["cuInit", "cuDevicePrimaryCtxRetain@1", "launch:bf16_fma@1"] {
            let machine = Machine::with_gpus(&[A100, A100]).faults(&format!("{call}={code}"));
            let mut report = machine.probe();
            assert!(!statuses(&report.gpus[1]).contains(&Failed));
            assert_eq!(causes(&read(&report)), ["gpu-busy"], "{call}={code}");
            // Reports of version 0.1.0 call these launches failed.
            if report.gpus[1].kernels.bf16.error.is_some() {
                report.gpus[1].kernels.bf16.status = Failed;
                assert!(!causes(&read(&report)).contains(&"gpu-hardware-fault"));
            }
        }
    }
}

#[test]
fn a_damaged_gpu_that_the_job_cannot_see_is_a_remark() {
    let log = "RuntimeError: CUDA error: unspecified launch failure\n";
    let worn = format!("{A100} worn");
    let lost = "nvmlDeviceGetHandleByIndex@2=15";
    for (last, faults, visible, is_blamed) in [
        (&*worn, "", "0,1", false),
        (&worn, "", "1,2", true),
        (&worn, "cuInit=802", "0", false),
        (&worn, "cuInit=999", "2", true),
        (A100, lost, "0,1", false),
        // A lost GPU can keep CUDA from starting for all.
        (A100, &format!("{lost},cuInit=999"), "0,1", true),
    ] {
        let machine = Machine::with_gpus(&[A100, A100, last]).faults(faults);
        let machine = machine.env("CUDA_VISIBLE_DEVICES", visible);
        let (alone, case) = (alone(&machine), format!("{faults} {visible}"));
        assert_eq!(
            causes(&alone).contains(&"gpu-hardware-fault"),
            is_blamed,
            "{case}"
        );
        let beside = with_log(log, &machine);
        let blame = (Verdict::Diagnosed, "gpu-hardware-fault");
        assert_eq!(answer(&beside) == blame, is_blamed, "{case}");
        assert_eq!(notes(&beside).contains("GPU 2"), !is_blamed, "{case}");
    }
}

#[test]
fn the_probes_own_summary_has_that_remark() {
    let machine = Machine::with_gpus(&[A100, &format!("{A100} worn")]);
    let machine = machine.env("CUDA_VISIBLE_DEVICES", "0");
    let summary = String::from_utf8(machine.command().output().unwrap().stderr).unwrap();
    assert!(
        summary.contains("note: NVML says that GPU 1 has failed"),
        "{summary}"
    );
}

#[test]
fn the_systems_pages_on_a_gh200_are_not_held_by_others() {
    for faults in ["", "nvmlDeviceGetNumaNodeId=13"] {
        let report = Machine::with_gpus(&[GH200]).faults(faults).probe();
        assert_eq!(report.gpus[0].memory_used_mib, Some(600));
        assert_eq!(statuses(&report.gpus[0]), [Passed; 3]);
        assert_eq!(causes(&read(&report)), [""; 0]);
    }
    let full = Machine::with_gpus(&[&A100.replace("|0|", "|70000|")]);
    assert_eq!(causes(&alone(&full)), ["gpu-memory-taken"]);
}

#[test]
fn all_of_36_links_are_counted() {
    let report = Machine::with_gpus(&[&format!("{A100} 36-links")]).probe();
    let nvlink = report.gpus[0].nvlink.as_ref().unwrap();
    assert_eq!((nvlink.links, nvlink.active), (36, 36));
}
