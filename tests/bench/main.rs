//! `make bench`: the whole process against ripgrep and against Python's start, in one run.

mod inputs;

use std::fs::File;
use std::io::BufWriter;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use inputs::{RANKS, SHAPES, SMALL_SHAPES, Shape, TRAINING};

const GPUTRIAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../target/release/gputriage");
const FROM_A_FILE: &str = r#""$0" diagnose "$1""#;
const MEGABYTE: u64 = 1_000_000;

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (log, keywords) = (folder.path().join("log"), folder.path().join("keywords"));
    std::fs::write(&keywords, all_keywords()?.join("\n"))?;
    println!("| input | gputriage | reference | ratio | target |\n|---|---|---|---|---|");
    for shape in &SHAPES {
        write(shape, 100 * MEGABYTE, &log)?;
        let mut ripgrep = Command::new("rg");
        ripgrep
            .args(["-j1", "-c", "-F", "-f"])
            .arg(&keywords)
            .arg(&log);
        compare(
            &format!("100 MB: {}", shape.name),
            &log,
            ripgrep,
            5,
            shape.target,
        )?;
    }
    for shape in &SMALL_SHAPES {
        write(shape, 40_000, &log)?;
        let mut python = Command::new("/usr/bin/python3");
        python.args(["-c", "pass"]);
        compare(
            &format!("40 kB: {}", shape.name),
            &log,
            python,
            41,
            shape.target,
        )?;
    }

    println!("\n| input | time | peak resident |\n|---|---|---|");
    for shape in [&TRAINING, &RANKS] {
        write(shape, 1000 * MEGABYTE, &log)?;
        for (source, script) in [
            ("file", FROM_A_FILE),
            ("pipe", r#"cat "$1" | "$0" diagnose"#),
        ] {
            let said = weigh(
                &format!("1 GB from a {source}: {}", shape.name),
                script,
                &log,
            )?;
            ensure!(said.starts_with(&format!("cause[{}]", shape.cause)));
        }
    }
    std::fs::write(&log, inputs::every_known_error(100 * MEGABYTE))?;
    weigh("100 MB: every known error", FROM_A_FILE, &log)?;
    Ok(())
}

/// Prints the script's time and memory, and returns its output.
fn weigh(name: &str, script: &str, log: &Path) -> Result<String> {
    // GNU time reports the largest of the shell's children.
    let mut timed = Command::new("/usr/bin/time");
    timed.args(["-f", "%e s | %M kB", "sh", "-c", script, GPUTRIAGE]);
    let output = timed.arg(log).output().context("GNU time is needed")?;
    let figures = String::from_utf8(output.stderr)?;
    ensure!(output.status.success(), "{name}: {figures}");
    println!("| {name} | {} |", figures.trim());
    Ok(String::from_utf8(output.stdout)?)
}

/// Writes the log, and makes sure that its cause is found.
fn write(shape: &Shape, bytes: u64, log: &Path) -> Result<()> {
    shape.write(bytes, &mut BufWriter::new(File::create(log)?))?;
    let said = String::from_utf8(diagnose(log).output()?.stdout)?;
    ensure!(
        said.starts_with(&format!("cause[{}]", shape.cause)),
        "{}: {said}",
        shape.name
    );
    Ok(())
}

fn diagnose(log: &Path) -> Command {
    let mut command = Command::new(GPUTRIAGE);
    command.arg("diagnose").arg(log);
    command
}

/// Runs the two in turn, so that a busy moment slows both, and compares their medians.
fn compare(name: &str, log: &Path, reference: Command, runs: usize, target: f64) -> Result<()> {
    let mut contenders = [(diagnose(log), Vec::new()), (reference, Vec::new())];
    for _ in 0..runs {
        for (command, times) in &mut contenders {
            let start = Instant::now();
            let status = command.stdout(Stdio::null()).status();
            ensure!(
                status.with_context(|| format!("{command:?}"))?.success(),
                "{command:?} failed"
            );
            times.push(start.elapsed());
        }
    }
    let [ours, theirs] = contenders.map(|(_, mut times)| {
        times.sort();
        times[runs / 2].as_secs_f64() * 1000.0
    });
    println!(
        "| {name} | {ours:.0} ms | {theirs:.0} ms | {:.2} | {target} |",
        ours / theirs
    );
    Ok(())
}

fn all_keywords() -> Result<Vec<String>> {
    let mut keywords = Vec::new();
    for entry in walkdir::WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../rules")) {
        let path = entry?.into_path();
        if path.extension().is_none_or(|ending| ending != "toml") {
            continue;
        }
        let file: toml::Table = toml::from_str(&std::fs::read_to_string(path)?)?;
        let signs = file.values().filter_map(toml::Value::as_array).flatten();
        for keyword in signs.filter_map(|sign| sign.get("keyword")) {
            let several = keyword
                .as_array()
                .map_or(std::slice::from_ref(keyword), Vec::as_slice);
            keywords.extend(
                several
                    .iter()
                    .filter_map(|one| Some(one.as_str()?.to_owned())),
            );
        }
    }
    Ok(keywords)
}
