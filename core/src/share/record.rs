//! The half of a report that the engine can read back: facts, quoted lines and probe reports.

use std::collections::BTreeMap;

use super::escape::{clip, markdown_block, markdown_code};
use crate::model::diagnosis::{BasisLine, Diagnosis, Fact, Gap, Importance, Unread};
use crate::model::printable;
use crate::model::record_words::{ENVIRONMENT, EVIDENCE, FILE, GAP, SUPPLIED, UNREAD};

/// How much of the record to keep.
#[derive(Clone, Copy)]
pub(super) struct Detail {
    least: Importance,
    width: usize,
    probe_reports: usize,
}

impl Detail {
    /// From everything down to the deciding lines alone.
    pub(super) const LEVELS: [Self; 8] = [
        Self::new(Importance::Context, 4000, 16),
        Self::new(Importance::Support, 4000, 16),
        Self::new(Importance::Support, 4000, 1),
        Self::new(Importance::Context, 4000, 0),
        Self::new(Importance::Support, 4000, 0),
        Self::new(Importance::Failure, 2000, 0),
        Self::new(Importance::Evidence, 2000, 0),
        Self::new(Importance::Evidence, 300, 0),
    ];

    const fn new(least: Importance, width: usize, probe_reports: usize) -> Self {
        Self {
            least,
            width,
            probe_reports,
        }
    }
}

pub(super) fn record(diagnosis: &Diagnosis, detail: Detail) -> String {
    environment(&diagnosis.facts)
        + &evidence(diagnosis, detail)
        + &unread(diagnosis)
        + &probe_reports(diagnosis, detail)
}

pub(super) fn unread(diagnosis: &Diagnosis) -> String {
    let code = |text: &str| markdown_code(&clip(text, 200));
    let parts = diagnosis.unread_in_brief().into_iter();
    let line = |part: Unread| format!("{UNREAD}{}: {}\n\n", code(&part.file), code(&part.reason));
    parts.map(line).collect()
}

fn environment(facts: &BTreeMap<String, Fact>) -> String {
    let mut out = format!("### {ENVIRONMENT}\n\n");
    if facts.is_empty() {
        return out + "Not stated.\n\n";
    }
    // A bar ends a cell even inside a code span.
    let cell = |text: &str| markdown_code(&clip(text, 200).replace('|', "¦"));
    out += "| fact | value | from |\n|---|---|---|\n";
    for (name, fact) in facts.iter().take(100) {
        let origin = match &fact.implied_by {
            _ if fact.supplied => SUPPLIED.to_owned(),
            Some(other) => format!("implied by {}", cell(other)),
            None => fact.origin.name().to_owned(),
        };
        out += &format!("| {} | {} | {origin} |\n", cell(name), cell(&fact.value));
    }
    out + "\n"
}

fn evidence(diagnosis: &Diagnosis, detail: Detail) -> String {
    let quoted = quoted_lines(diagnosis);
    let lines = if diagnosis.basis.is_empty() {
        &quoted
    } else {
        &diagnosis.basis
    };
    let mut out = String::new();
    for lines in lines.chunk_by(|a, b| a.file == b.file) {
        let listing = listing(lines, detail);
        if !listing.is_empty() {
            out += &format!("{FILE}{}:\n\n", markdown_code(&clip(&lines[0].file, 200)));
            out += &markdown_block("text", &listing);
        }
    }
    if out.is_empty() {
        out
    } else {
        format!("### {EVIDENCE}\n\n{out}")
    }
}

/// A diagnosis that was read from JSON has no basis, but still has its quotes.
fn quoted_lines(diagnosis: &Diagnosis) -> Vec<BasisLine> {
    let findings = diagnosis.findings.iter();
    let evidence = findings
        .clone()
        .flat_map(|finding| &finding.evidence)
        .chain(&diagnosis.error);
    let others = findings
        .flat_map(|finding| &finding.symptoms)
        .chain(&diagnosis.wrappers);
    let weighed = evidence
        .map(|quote| (quote, Importance::Evidence))
        .chain(others.map(|quote| (quote, Importance::Failure)));
    let machine = diagnosis.machine.as_ref();
    let mut lines: Vec<BasisLine> = weighed
        .filter(|(quote, _)| !machine.is_some_and(|machine| machine.holds(quote)))
        .map(|(quote, importance)| BasisLine {
            file: quote.file.clone(),
            line: quote.line,
            text: quote.text.clone(),
            importance,
            gap: Gap::default(),
        })
        .collect();
    lines.sort_by_key(|line| (line.file.clone(), line.line));
    lines.dedup_by(|a, b| (&a.file, a.line, &a.text) == (&b.file, b.line, &b.text));
    lines
}

/// Gaps keep their size, because the distance between two lines is evidence too.
fn listing(lines: &[BasisLine], detail: Detail) -> String {
    let width = lines.last().map_or(0, |last| last.line.to_string().len());
    let mut out = String::new();
    let mut skipped = Gap::default();
    let gap = |Gap { bytes, lines }| match (bytes, lines) {
        (..=2, _) => String::new(),
        // Far from the log's end, lines are not counted.
        (_, 0 | 500..) => format!("  {:width$} {GAP} {bytes} bytes\n", ""),
        (_, 1) => format!("  {:width$} {GAP} 1 line, {bytes} bytes\n", ""),
        _ => format!("  {:width$} {GAP} {lines} lines, {bytes} bytes\n", ""),
    };
    for line in lines {
        if line.importance > detail.least {
            skipped.bytes += line.text.len() as u64 + 1 + line.gap.bytes;
            skipped.lines += u64::from(!line.text.trim().is_empty()) + line.gap.lines;
            continue;
        }
        if !out.is_empty() {
            out += &gap(skipped);
        }
        let (mark, bar) = match line.importance {
            Importance::Evidence => ('>', '|'),
            Importance::Context => (' ', ':'),
            _ => (' ', '|'),
        };
        let text = clip(&printable(&line.text), detail.width);
        out += &format!("{mark} {:width$} {bar} {text}\n", line.line);
        skipped = line.gap;
    }
    if out.is_empty() {
        out
    } else {
        out + &gap(skipped)
    }
}

fn probe_reports(diagnosis: &Diagnosis, detail: Detail) -> String {
    let nodes = diagnosis
        .machine
        .as_ref()
        .map_or(&[][..], |machine| &machine.nodes);
    let mut out = String::new();
    for node in nodes.iter().take(detail.probe_reports) {
        let json = markdown_block(
            "json",
            &serde_json::to_string(&node.report).unwrap_or_default(),
        );
        out += &format!("<details><summary>Probe report</summary>\n\n{json}</details>\n\n");
    }
    if nodes.len() > detail.probe_reports {
        out += "A probe report is left out for length: attach it as a `.json` file.\n\n";
    }
    out
}
