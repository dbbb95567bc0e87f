//! After a failure: test the machine, diagnose, keep the files, and say where they are.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use gputriage_core::diagnosis::Verdict;
use gputriage_core::{Input, Rules, Triage, share};

use super::Args;
use super::journal::{Journal, Kept, LOG_NAME};
use super::record::{RECORD_NAME, Record};
use crate::diagnose::{self, Format};
use crate::{output, probe, rules};

const PROBE_NAME: &str = "probe.json";
const REPORT_NAME: &str = "report.md";

pub fn examine(
    args: &Args,
    journal: &Journal,
    record: &Record,
    interrupted: Arc<AtomicBool>,
) -> anyhow::Result<()> {
    let kept = journal.close();
    let rules = rules::load(&args.rule_dirs).unwrap_or_else(|error| {
        output::note(&format!(
            "gputriage: using only the built-in rules: {error:#}"
        ));
        Rules::builtin()
    });
    let mut triage = Triage::new(&rules);
    // A command may print nothing, or an image; the record is still worth reading.
    let _ = feed(triage.open(LOG_NAME), kept.reader());
    add(&mut triage, &kept, RECORD_NAME, &record.to_text())?;
    let mut diagnosis = triage.diagnose();
    // An error in the program's own logic is not the machine's, and whoever stops a job is not waiting.
    let is_interrupted = || interrupted.load(Ordering::Relaxed);
    if !args.no_probe && diagnosis.verdict != Verdict::Unrecognised && !is_interrupted() {
        let report = probe::collect(&probe::Options {
            python: python_of(&args.command[0]),
            progress: std::io::stderr().is_terminal(),
            system_root: args.system_root.clone(),
            interrupted: interrupted.clone(),
            ..probe::Options::default()
        });
        if !is_interrupted() && add(&mut triage, &kept, PROBE_NAME, &report.to_json()).is_ok() {
            diagnosis = triage.diagnose();
        }
    }
    let options = share::Options { redact: true };
    let report = save(&kept, REPORT_NAME, &share::markdown(&diagnosis, &options));
    let report = report.map(|path| format!("\nReport to share, redacted: {}", path.display()));
    let places = kept.whereabouts() + &report.unwrap_or_default();
    let rendered = diagnose::render(&diagnosis, args.format, &options)?;
    output::note(&format!("\ngputriage: {}", record.lines.join("\n  ")));
    // A program that reads the diagnosis finds it at the very end.
    if args.format == Format::Text {
        show(&format!("\n{rendered}\n"));
        output::note(&places);
    } else {
        output::note(&places);
        show(&rendered);
    }
    Ok(())
}

fn show(text: &str) {
    // There is nowhere left to report a failure to.
    let _ = anstream::stderr().write_all(text.as_bytes());
}

fn add(triage: &mut Triage, kept: &Kept, name: &str, text: &str) -> anyhow::Result<()> {
    save(kept, name, text);
    feed(triage.open(name), text.as_bytes())
}

fn feed(mut input: Input, reader: impl Read) -> anyhow::Result<()> {
    let mut reader = BufReader::with_capacity(1 << 16, reader);
    while let bytes @ [_, ..] = reader.fill_buf()? {
        input.feed(bytes)?;
        let count = bytes.len();
        reader.consume(count);
    }
    Ok(input.close()?)
}

fn save(kept: &Kept, name: &str, text: &str) -> Option<PathBuf> {
    let path = kept.folder.as_ref()?.join(name);
    crate::whole_file::write(&path, text).ok()?;
    Some(path)
}

/// The Python that ran: the command itself, or the one beside a script such as `venv/bin/pip`.
fn python_of(program: &OsStr) -> Option<PathBuf> {
    let path = which::which(program).ok()?;
    if path.file_name()?.to_string_lossy().starts_with("python") {
        return Some(path);
    }
    let folder = path.parent()?;
    let environment = folder.parent()?;
    let is_environment = |mark| environment.join(mark).exists();
    let beside = Path::new("python").with_extension(std::env::consts::EXE_EXTENSION);
    Some(folder.join(beside)).filter(|python| {
        python.is_file() && ["pyvenv.cfg", "conda-meta"].iter().any(is_environment)
    })
}
