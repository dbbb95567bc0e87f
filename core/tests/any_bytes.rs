//! Properties that hold whatever the input.

mod common;

use std::sync::LazyLock;

use common::*;
use gputriage_core::diagnosis::{Diagnosis, Verdict};
use gputriage_core::{RuleFile, Rules, Triage, share};
use proptest::prelude::*;
use proptest::sample::{Index, select};

static EXAMPLES: LazyLock<Vec<String>> = LazyLock::new(|| {
    let causes = RULES.explain_all().into_iter();
    causes.flat_map(|cause| cause.examples).collect()
});

const INJECTION: &str = "pwned";

/// Real error texts among the things that break parsers.
fn log() -> impl Strategy<Value = Vec<u8>> {
    let awkward = [
        "\n",
        "\r",
        "\x1b[",
        "\x1b]0;x",
        "\u{9b}2J",
        "\u{202e}",
        "│",
        "\0",
        "{\"log\":\"",
        "[0m",
        "> ",
    ];
    let piece = prop_oneof![
        4 => select(EXAMPLES.clone()).prop_map(String::into_bytes),
        1 => select(vec![KEY_ERROR, LAUNCHER_SUMMARY]).prop_map(Vec::from),
        4 => select(awkward.to_vec()).prop_map(Vec::from),
        1 => prop::collection::vec(any::<u8>(), 0..12),
    ];
    prop::collection::vec(piece, 1..12).prop_map(|pieces| pieces.concat())
}

fn try_diagnose(bytes: &[u8]) -> Option<Diagnosis> {
    gputriage_core::diagnose(&RULES, "job.log", bytes).ok()
}

fn commands(diagnosis: &Diagnosis) -> Vec<&String> {
    let fixes = diagnosis
        .findings
        .iter()
        .chain(&diagnosis.forecasts)
        .flat_map(|finding| &finding.fixes);
    let fixing = fixes.flat_map(|fix| fix.commands.iter().chain(&fix.check));
    fixing
        .chain(diagnosis.ask.iter().flat_map(|ask| &ask.commands))
        .collect()
}

proptest! {
    #[test]
    fn any_bytes_give_a_diagnosis_or_a_reason(
        start in select(vec![&b""[..], b"\x1f\x8b\x08", b"PK\x03\x04", b"\xfd7zXZ\0", b"\x28\xb5\x2f\xfd", b"[{\"", b"\xff\xfe", b"{\"cells\":["]),
        rest in prop::collection::vec(any::<u8>(), 0..600),
    ) {
        match gputriage_core::diagnose(&RULES, "job.log", &[start, &rest].concat()) {
            Ok(diagnosis) => prop_assert!(!diagnosis.summary.is_empty()),
            Err(error) => prop_assert!(error.to_string().starts_with("job.log")),
        }
    }

    #[test]
    fn each_verdict_carries_what_it_promises(log in log()) {
        let Some(diagnosis) = try_diagnose(&log) else { return Ok(()) };
        let is_complete = match diagnosis.verdict {
            Verdict::Diagnosed => !diagnosis.findings[0].evidence.is_empty() && !diagnosis.findings[0].fixes.is_empty(),
            Verdict::Undetermined => !diagnosis.ask.is_empty(),
            Verdict::Unrecognised => diagnosis.error.is_some(),
            Verdict::NoFailure => diagnosis.findings.is_empty(),
        };
        prop_assert!(is_complete, "{diagnosis:#?}");
        let json = serde_json::to_string(&diagnosis).unwrap();
        let markdown = share::markdown(&diagnosis, &share::Options::default());
        for text in [json, markdown] {
            prop_assert!(!text.contains("\\u001b") && !text.contains(['\x1b', '\u{9b}', '\u{202e}']), "{}", text);
        }
    }

    #[test]
    fn how_the_bytes_are_cut_changes_nothing(log in log(), step in 1..300usize) {
        let log = [steps(90).into_bytes(), log].concat();
        let mut triage = Triage::new(&RULES);
        let mut input = triage.open("job.log");
        log.chunks(step).try_for_each(|chunk| input.feed(chunk))?;
        input.close()?;
        prop_assert_eq!(Some(triage.diagnose()), try_diagnose(&log));
    }

    #[test]
    fn a_faulty_rule_is_refused_with_its_place(cut in any::<Index>(), junk in "[\\[\\]{}()\"'=a\n\\\\]{0,4}") {
        let rule = include_str!("../../rules/build/toolkit-too-old-for-gpu.toml");
        let (before, after) = rule.split_at(rule.floor_char_boundary(cut.index(rule.len())));
        let text = [before, &junk, after].concat();
        let lines = text.lines().count() + 1;
        match Rules::with_files(vec![RuleFile { path: "mine.toml".into(), text }]) {
            Ok(rules) => prop_assert!(rules.explain("mine").is_some()),
            Err(errors) => prop_assert!(errors.0.iter().all(|e| e.file == "mine.toml" && (1..=lines).contains(&e.line))),
        }
    }
}

/// Puts shell syntax into each word of each example that could be a name or a path.
#[test]
fn nothing_in_a_log_adds_to_a_command() {
    let attacks = [";", "$(", "`", "'&", "\"|", ">"].map(|syntax| format!("{syntax}{INJECTION}"));
    let mut tried = 0;
    for example in EXAMPLES.iter() {
        let names = example
            .match_indices(['/', '.', '_', '-'])
            .map(|(at, _)| at + 1);
        for (at, attack) in names
            .step_by(3)
            .take(6)
            .zip(attacks.iter().cycle().skip(tried % 6))
        {
            let diagnosis = diagnose([&example[..at], attack, &example[at..]].concat());
            let syntax = &attack[attack.len() - INJECTION.len() - 1..];
            let injected = commands(&diagnosis)
                .into_iter()
                .find(|command| command.contains(syntax));
            assert_eq!(injected, None, "{example}");
            tried += 1;
        }
    }
    assert!(tried > 100);
}
