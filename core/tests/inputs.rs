//! Archives, notebooks, and files that are no log.

mod common;

use std::io::{Cursor, Write};

use common::*;
use gputriage_core::Triage;
use gputriage_core::input::{MAX_ARCHIVE_MEMBERS, MAX_BUFFERED_BYTES, MAX_NESTING};

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        archive
            .start_file(*name, zip::write::SimpleFileOptions::default())
            .unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn refusal(bytes: &[u8]) -> String {
    gputriage_core::diagnose(&RULES, "given", bytes)
        .unwrap_err()
        .to_string()
}

fn binary() -> Vec<u8> {
    (0..5000u32)
        .map(|n| (n.wrapping_mul(2_654_435_761) >> 13) as u8)
        .collect()
}

#[test]
fn gzip_members_are_one_log() {
    let log = [gzip(steps(3).as_bytes()), gzip(OUT_OF_MEMORY.as_bytes())].concat();
    assert_eq!(diagnose(log).findings[0].evidence[0].line, 7);
}

#[test]
fn a_zip_gives_each_log_and_passes_over_the_rest() {
    let errors = gzip(OUT_OF_MEMORY.as_bytes());
    let archive = zip(&[
        ("model.pt", &binary()),
        ("job.out", b""),
        ("logs/job.err.gz", &errors),
    ]);
    assert_eq!(
        diagnose(archive).findings[0].evidence[0].file,
        "job.log/logs/job.err.gz"
    );
}

#[test]
fn a_notebook_gives_its_outputs_and_not_its_code() {
    let notebook = serde_json::json!({"cells": [
        {"cell_type": "code", "execution_count": 0, "source": ["fit()"], "outputs": [
            {"output_type": "error", "ename": "KeyError", "evalue": "'caption'", "traceback": ["\x1b[0;31mKeyError\x1b[0m: 'caption'"]}]},
        {"cell_type": "markdown", "source": [OUT_OF_MEMORY]},
        {"cell_type": "code", "execution_count": 1, "source": [], "outputs": [
            {"output_type": "stream", "text": ["Training completed\n"]}]},
    ], "nbformat": 4});
    assert_eq!(
        diagnose(notebook.to_string()).error.unwrap().text,
        "KeyError: 'caption'"
    );
}

#[test]
fn what_is_no_log_is_refused_with_the_reason() {
    let whole = gzip(steps(500).as_bytes());
    for (bytes, reason) in [
        (&b""[..], "given: it is empty"),
        (b" \r\n\t\n", "it is empty"),
        (&binary(), "binary data"),
        (&gzip(&binary()), "binary data"),
        (&whole[..whole.len() / 2], "not a readable gzip file"),
        (&zip(&[("model.pt", &binary())]), "holds no text file"),
        (
            &zip(&[("a.log", b"text")])[..40],
            "not a readable zip archive",
        ),
        (b"{\"cells\": [{\"outputs\": [", "not a readable notebook"),
    ] {
        assert!(refusal(bytes).contains(reason), "{}", refusal(bytes));
    }
}

#[test]
fn nesting_is_limited() {
    let deepest = (0..MAX_NESTING).fold(KEY_ERROR.as_bytes().to_vec(), |inner, _| gzip(&inner));
    assert_eq!(answer(&diagnose(&deepest)), "unrecognised");
    assert!(refusal(&gzip(&deepest)).contains("limit of 3 archives inside one another"));
}

#[test]
fn members_are_limited() {
    let names: Vec<String> = (0..=MAX_ARCHIVE_MEMBERS).map(|n| format!("{n}/")).collect();
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for name in names {
        archive
            .add_directory(name, zip::write::SimpleFileOptions::default())
            .unwrap();
    }
    let archive = archive.finish().unwrap().into_inner();
    assert!(refusal(&archive).contains("files in an archive"));
}

#[test]
fn a_zip_that_claims_too_much_is_refused_before_it_is_unpacked() {
    let mut archive = zip(&[("a", b"text"), ("b", b"text"), ("c", b"text")]);
    let entries: Vec<usize> = memchr::memmem::find_iter(&archive, b"PK\x01\x02").collect();
    for entry in entries {
        let unpacked_size = entry + 24;
        archive[unpacked_size..][..4].copy_from_slice(&0xf000_0000u32.to_le_bytes());
    }
    assert!(refusal(&archive).contains("limit of 8 GiB unpacked"));
}

#[test]
fn what_must_be_held_whole_is_limited() {
    let mut triage = Triage::new(&RULES);
    let mut input = triage.open("big.ipynb");
    input.feed(b"{\"cells\": [").unwrap();
    let megabyte = vec![b' '; 1 << 20];
    let refused = (0..MAX_BUFFERED_BYTES >> 20).find_map(|_| input.feed(&megabyte).err());
    assert!(refused.unwrap().to_string().contains("limit of 256 MiB"));
}

#[test]
fn a_report_without_its_schema_or_gpus_is_damaged_and_no_log() {
    let rules = gputriage_core::Rules::builtin();
    for fields in [
        r#""schema": "1", "gpus": []"#,
        r#""schema": 1.0, "gpus": []"#,
        r#""schema": 1"#,
    ] {
        let text = format!(r#"{{{fields}, "probe_version": "0.1.0"}}"#);
        let error = gputriage_core::diagnose(&rules, "probe.json", text.as_bytes()).unwrap_err();
        assert!(error.to_string().contains("is damaged"), "{error}");
    }
}
