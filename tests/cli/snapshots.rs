//! The whole text and JSON that a user reads, for each verdict. `INSTA_UPDATE=always` accepts a change.

use crate::{command, stdout};

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../web/examples");

fn assert_snapshots(name: &str, folder: Option<&str>, inputs: &[&str]) {
    for format in ["text", "json"] {
        let mut diagnose = command(&[&["diagnose", "--format", format], inputs].concat());
        if let Some(folder) = folder {
            diagnose.current_dir(folder);
        }
        let output = stdout(diagnose.output().unwrap());
        insta::with_settings!({prepend_module_to_snapshot => false, omit_expression => true}, {
            insta::assert_snapshot!(format!("{name}-{format}"), output);
        });
    }
}

#[test]
fn the_pages_examples() {
    for name in ["deepspeed-build", "ranks-crash", "cut-off", "own-bug"] {
        assert_snapshots(name, Some(EXAMPLES), &[&format!("{name}.log")]);
    }
}

#[test]
fn a_log_with_a_probe_report() {
    assert_snapshots(
        "old-gpu",
        Some(EXAMPLES),
        &["old-gpu.log", "--probe", "old-gpu-probe.json"],
    );
}

#[test]
fn a_healthy_run() {
    assert_snapshots("healthy", None, &["healthy.log"]);
}
