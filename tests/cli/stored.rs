//! What release 0.1 wrote still opens. The files in `release-0.1/` are never rewritten.

use gputriage_core::diagnosis::Diagnosis;
use gputriage_core::report::Report;
use serde_json::Value;

use crate::{run, run_with_input, stdout};

fn diagnose(args: &[&str], input: &str) -> Diagnosis {
    let args = [&["diagnose", "--format", "json"], args].concat();
    serde_json::from_str(&stdout(run_with_input(&args, input.as_bytes()))).unwrap()
}

#[track_caller]
fn assert_found(diagnosis: &Diagnosis, cause: &str, facts: &[(&str, &str)]) {
    assert_eq!(diagnosis.verdict.name(), "diagnosed");
    assert_eq!(diagnosis.findings[0].cause, cause);
    for (name, value) in facts {
        assert_eq!(diagnosis.facts[*name].value, *value);
    }
}

/// Whether every field of `old` is in `new`, with its value.
fn holds(new: &Value, old: &Value) -> bool {
    match old {
        Value::Object(fields) => fields.iter().all(|(name, old)| holds(&new[name], old)),
        _ => new == old,
    }
}

#[test]
fn a_probe_report_is_read_whole() {
    let text = include_str!("release-0.1/probe-report.json");
    let read = serde_json::to_value(Report::parse(text).unwrap()).unwrap();
    assert!(holds(&read, &serde_json::from_str(text).unwrap()), "{read}");
    assert_found(
        &diagnose(&[], text),
        "nvidia-gpu-absent",
        &[("gcc", "12.2.0")],
    );
}

#[test]
fn a_rule_may_name_every_computed_value_and_recipe() {
    stdout(run(&["rules", "check", "../release-0.1/rules"]));
    let facts = ["--fact", "gpu=RTX 4090", "--fact", "toolkit=12.4"];
    let args = [&["--rules", "../release-0.1/rules"], &facts[..]].concat();
    let diagnosis = diagnose(&args, "every value, please");
    assert_found(&diagnosis, "every-value", &[]);
    for value in ["gpu.sm=89;", "toolkit.max_gcc=13;", "shell.export=export;"] {
        assert!(diagnosis.findings[0].explanation.contains(value), "{value}");
    }
}

#[test]
fn an_issue_report_gives_its_cause_facts_and_probe_report() {
    let diagnosis = diagnose(&[], include_str!("release-0.1/issue-report.md"));
    assert_found(
        &diagnosis,
        "gpu-too-old-for-flash-attn",
        &[("compute_capability", "7.0")],
    );
    assert!(diagnosis.machine.unwrap().nodes[0].believed);
}

#[test]
fn a_link_gives_its_cause_and_facts() {
    let link = include_str!("release-0.1/link.txt");
    let text = gputriage_core::share::from_fragment(link).unwrap().unwrap();
    assert_found(
        &diagnose(&[], &text),
        "toolkit-too-old-for-gpu",
        &[("toolkit", "11.6")],
    );
}

#[test]
fn a_run_record_gives_its_cause_and_the_memory() {
    let diagnosis = diagnose(&[], include_str!("release-0.1/record.txt"));
    assert_found(&diagnosis, "job-killed-externally", &[("ram", "24102 MiB")]);
}
