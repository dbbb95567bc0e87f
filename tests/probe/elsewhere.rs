//! A report is compared with what a log implies, as well as with what it states.

use crate::machine::*;
use crate::used::{diagnose, notes, with_log, workstation};

const OLD_GPU: &str = include_str!("../../web/examples/old-gpu.log");
const IMPORT: &str =
    "[INFO] [real_accelerator.py:9:get_accelerator] Setting ds_accelerator to cuda (auto detect)\n";

fn out_of_memory(capacity: &str) -> String {
    format!(
        "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB. GPU 0 has a total capacity of {capacity} of which 1.00 GiB is free.\n"
    )
}

fn frame(folder: &str) -> String {
    format!(
        "Traceback (most recent call last):\n  File \"{folder}/nn/load.py\", line 9, in load\nKeyError: 'label'\n"
    )
}

#[test]
fn a_report_that_contradicts_what_the_log_implies_changes_nothing() {
    let gpu = |gpu| Machine::with_gpus(&[gpu]);
    let without_flash_attn = gpu(V100).python("3.11.9", &["torch-2.4.1"]);
    let assertion = "RuntimeError: CUDA error: device-side assert triggered\n";
    for (log, machine, reason) in [
        (OLD_GPU, Machine::bare(), "only from a GPU"),
        (assertion, Machine::bare(), "only from a GPU"),
        (IMPORT, Machine::bare(), "a GPU at work"),
        (OLD_GPU, gpu(RTX_4090), "older than Ampere"),
        (OLD_GPU, without_flash_attn, "frames in flash_attn"),
        (
            &frame("/env/site-packages/torch"),
            gpu(V100).python("3.11.9", &[]),
            "frames in torch",
        ),
        (
            &out_of_memory("79.25 GiB"),
            gpu(RTX_4090),
            "the log has 79.25 GiB",
        ),
        (&out_of_memory("15.77 GiB"), gpu(V100), "the report 32 GiB"),
    ] {
        let mut diagnosis = with_log(log, &machine);
        assert!(
            notes(&diagnosis).contains(reason),
            "{reason}: {}",
            notes(&diagnosis)
        );
        assert!(!diagnosis.machine.take().unwrap().nodes[0].believed);
        let alone = diagnose(&[("job.log", log)]);
        // The clues differ by the name of the report's file.
        diagnosis.clues = alone.clues.clone();
        assert_eq!(diagnosis, alone);
    }
}

#[test]
fn a_report_that_could_be_the_machines_is_used() {
    let no_driver = format!("{IMPORT}RuntimeError: Found no NVIDIA driver on your system.\n");
    let slices = A100.replace("|0|", "|0|mig ");
    let in_a_build = frame("/tmp/pip-build-env-a1/overlay/site-packages/torch");
    for (log, machine) in [
        (OLD_GPU, Machine::with_gpus(&[A100, V100])),
        (OLD_GPU, Machine::with_gpus(&[RTX_5090])),
        // The driver broke after the run.
        (OLD_GPU, Machine::bare().card(0)),
        (&no_driver, Machine::bare()),
        ("RuntimeError: MPS backend out of memory\n", Machine::bare()),
        (
            &out_of_memory("23.52 GiB"),
            Machine::with_gpus(&[A100, RTX_4090]),
        ),
        (&out_of_memory("39.25 GiB"), Machine::with_gpus(&[&slices])),
        (&frame("/env/site-packages/flash_attn"), workstation(A100)),
        (&frame("/env/site-packages/private_tool"), workstation(A100)),
        (&in_a_build, Machine::bare().python("3.11.9", &[])),
    ] {
        let mut report = machine.probe();
        report.host = None;
        let diagnosis = diagnose(&[("job.log", log), ("report.json", &report.to_json())]);
        assert_eq!(notes(&diagnosis).find("another machine"), None, "{log}");
        assert!(diagnosis.machine.unwrap().nodes[0].believed);
    }
}
