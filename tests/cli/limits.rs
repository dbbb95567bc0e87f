//! The limits on logs, archives, reports, rules and exports, under a cap on memory and on processor time.

use std::io::{Cursor, Write};
use std::process::{Command, Output};

use crate::{stderr, stdout};

/// Megabytes of address space: the program, its allocator's reserve, and room for a log of any length.
const SMALL: u32 = 200;
/// Room for what is held whole, up to its limit.
const LARGE: u32 = 1000;

/// In `script`, `$0` is the program, `$1` a file that holds `input`, and the folder is empty.
fn capped(megabytes: u32, script: &str, input: &[u8]) -> Output {
    let folder = tempfile::tempdir().unwrap();
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(input).unwrap();
    let script = format!("ulimit -v {megabytes}000; ulimit -t 60; {script}");
    Command::new("bash")
        .args(["-c", &script, env!("CARGO_BIN_EXE_gputriage")])
        .arg(file.path())
        .current_dir(&folder)
        .output()
        .unwrap()
}

#[track_caller]
fn assert_refused(output: Output, limit: &str) {
    let message = stderr(output, 2);
    assert!(message.contains(limit), "{message}");
}

fn diagnose(megabytes: u32, input: &[u8]) -> Output {
    capped(megabytes, r#""$0" diagnose "$1""#, input)
}

fn zip_of(copies: usize, text: &str) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let stored =
        zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    for rank in 0..copies {
        archive.start_file(format!("{rank}.log"), stored).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[test]
fn a_log_may_be_larger_than_the_memory() {
    // The cap is mostly the allocator's reserve, so the resident peak is read too, before the log ends.
    let script = r#"mkfifo log; "$0" diagnose log &
        { { head -c 210M /dev/zero; echo "KeyError: 'x'"; } | gzip -1; grep VmHWM /proc/$!/status >&2; } >log
        wait $!"#;
    let output = capped(SMALL, script, b"");
    let peak = stderr(output.clone(), 0);
    let kilobytes: u32 = peak.split_whitespace().nth(1).unwrap().parse().unwrap();
    assert!(kilobytes < 64_000, "{peak}");
    assert!(stdout(output).contains("KeyError"));
}

#[test]
fn an_endless_zip_or_notebook_is_refused() {
    let script = r#"{ cat "$1"; yes ' '; } | "$0" diagnose"#;
    for start in [&b"PK\x03\x04"[..], br#"{"cells": ["#] {
        assert_refused(capped(LARGE, script, start), "limit of 256 MiB");
    }
}

#[test]
fn a_zip_that_declares_too_much_is_refused() {
    let mut archive = zip_of(3, "text");
    for at in 0..archive.len() {
        if archive[at..].starts_with(b"PK\x01\x02") {
            let unpacked_size = at + 24;
            archive[unpacked_size..][..4].copy_from_slice(&0xf000_0000u32.to_le_bytes());
        }
    }
    assert_refused(diagnose(SMALL, &archive), "limit of 8 GiB unpacked");
}

#[test]
fn too_many_members_are_refused_before_they_are_listed() {
    assert_refused(
        diagnose(SMALL, &zip_of(400_000, "")),
        "limit of 10000 files",
    );
}

#[test]
fn deep_nesting_is_refused_without_reading_what_is_inside() {
    let script =
        r#"head -c 9G /dev/urandom | gzip -1 | gzip -1 | gzip -1 | gzip -1 | "$0" diagnose"#;
    assert_refused(capped(SMALL, script, b""), "limit of 3 archives");
}

#[test]
fn the_most_files_that_an_archive_may_hold_are_diagnosed() {
    let lost_peer = "RuntimeError: Connection closed by peer [192.0.2.7]:4242\n\
        torch.distributed.elastic.multiprocessing.errors.ChildFailedError:\n";
    let said = stdout(diagnose(LARGE, &zip_of(10_000, lost_peer)));
    assert!(said.starts_with("undetermined"), "{said}");
}

#[test]
fn memory_does_not_follow_the_errors_that_many_files_repeat() {
    let names = ('a'..='j').flat_map(|one| ('a'..='i').map(move |other| format!("K{one}{other}")));
    let errors: String = names
        .map(|name| format!("{name}Error: {}\n", "long ".repeat(60)))
        .collect();
    let script = r#"mkfifo more; "$0" diagnose "$1" more &
        { grep VmHWM /proc/$!/status >&2; echo done; } >more
        wait $!"#;
    let output = capped(LARGE, script, &zip_of(500, &errors));
    let peak = stderr(output.clone(), 0);
    let kilobytes: u32 = peak.split_whitespace().nth(1).unwrap().parse().unwrap();
    assert!(kilobytes < 128_000, "{peak}");
    assert!(stdout(output).contains("KaaError"));
}

#[test]
fn a_report_that_is_too_large_is_refused() {
    let script = r#"{ cat "$1"; yes '"a",' | head -c 20M; } | "$0" diagnose --probe -"#;
    let start = b"{\"schema\": 1, \"gpus\": [\n";
    assert_refused(capped(SMALL, script, start), "1 MiB");
}

#[test]
fn too_many_reports_are_counted_and_left_out() {
    let reports = "{\"schema\": 1, \"gpus\": []}\n".repeat(2000);
    let said = stdout(diagnose(SMALL, reports.as_bytes()));
    assert!(said.contains("512 were read"), "{said}");
}

#[test]
fn too_large_a_rule_or_too_many_are_refused() {
    for (making, limit) in [
        ("truncate -s 5G a.toml", "limit of 1 MiB"),
        ("touch {0..2000}.toml", "limit of 2000 rule files"),
    ] {
        let script = format!(r#"{making}; "$0" rules check ."#);
        assert_refused(capped(SMALL, &script, b""), limit);
    }
}

#[test]
fn an_endless_export_is_refused() {
    let script = r#""$0" triage backlog /dev/zero"#;
    assert_refused(capped(LARGE, script, b""), "limit of 256 MiB");
}
