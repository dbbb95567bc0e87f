//! What the probe reports say: their launches, what will work, and where the nodes differ.

use anstyle::Style;
use gputriage_core::Diagnosis;
use gputriage_core::report::{Assessment, KernelRow, KernelStatus, Node};

use super::bullets;
use super::page::{ERROR, FAINT, GOOD, HELP, Page, STRONG, WARNING};

const MAX_NAMES: usize = 4;

/// Before the verdict, since they say how far to trust it.
pub(super) fn notes(page: &mut Page, diagnosis: &Diagnosis) {
    for note in diagnosis.machine.iter().flat_map(|machine| &machine.notes) {
        page.paragraph("note: ", note);
        page.gap();
    }
}

pub(super) fn tables(page: &mut Page, diagnosis: &Diagnosis) {
    let Some(machine) = &diagnosis.machine else {
        return;
    };
    let differences = machine.differences.iter().map(|it| it.note.clone());
    bullets(page, "the nodes differ:", &differences.collect::<Vec<_>>());
    for group in alike(machine) {
        let names = group.iter().take(MAX_NAMES).map(|node| node.name.as_str());
        let mut place = names.collect::<Vec<_>>().join(", ");
        if group.len() > MAX_NAMES {
            place += &format!(" and {} more", group.len() - MAX_NAMES);
        }
        let heading = match (machine.nodes.len(), group[0].believed) {
            (1, true) => "what will work here:".to_owned(),
            (_, true) => format!("what will work on {place}:"),
            (_, false) => format!("what will work on {place}, which is not the log's machine:"),
        };
        page.heading(HELP, &heading);
        capabilities(page, group[0]);
        launches(page, group[0]);
    }
}

/// Nodes whose tables are the same.
fn alike(machine: &Assessment) -> Vec<Vec<&Node>> {
    let mut groups: Vec<Vec<&Node>> = Vec::new();
    for node in &machine.nodes {
        let same = |one: &Node| {
            (one.believed, &one.capabilities, &one.kernels)
                == (node.believed, &node.capabilities, &node.kernels)
        };
        match groups.iter_mut().find(|group| same(group[0])) {
            Some(group) => group.push(node),
            None => groups.push(vec![node]),
        }
    }
    groups
}

fn capabilities(page: &mut Page, node: &Node) {
    let widths = node
        .capabilities
        .iter()
        .map(|row| row.title.chars().count());
    let width = widths.max().unwrap_or(0);
    for row in &node.capabilities {
        let lead = format!("  {:width$}  {:7}  ", row.title, row.works.name());
        page.paragraph(&lead, &row.reason);
    }
}

fn launches(page: &mut Page, node: &Node) {
    if !node.kernels.is_empty() {
        page.heading(
            HELP,
            "kernel launches (a pass means only that this kernel ran right):",
        );
    }
    for rows in node.kernels.chunk_by(|a, b| a.gpu == b.gpu) {
        let cell = |row: &KernelRow| format!("  {} {}", row.kernel, row.status.name());
        let cells: Vec<String> = rows.iter().map(cell).collect();
        let mut parts = vec![(Style::new(), "  "), (STRONG, rows[0].gpu.as_str())];
        parts.extend(rows.iter().zip(&cells).map(|(row, cell)| {
            let style = match row.status {
                KernelStatus::Passed => GOOD,
                KernelStatus::Failed | KernelStatus::WrongResult => ERROR,
                KernelStatus::Unsupported | KernelStatus::Skipped => FAINT,
            };
            (style, cell.as_str())
        }));
        page.line(&parts);
        let told = rows
            .iter()
            .filter(|row| row.status != KernelStatus::Unsupported);
        let mut details: Vec<&String> = told.flat_map(|row| &row.detail).collect();
        details.dedup();
        for detail in details {
            page.paragraph("    ", detail);
        }
    }
}

/// What `gputriage probe` tells a person. `file` is where the report is.
pub fn probe_summary(diagnosis: &Diagnosis, file: &str) -> String {
    let mut page = Page::default();
    tables(&mut page, diagnosis);
    page.gap();
    notes(&mut page, diagnosis);
    if diagnosis.findings.is_empty() {
        page.line(&[(STRONG, &diagnosis.summary)]);
    }
    let faults = diagnosis.findings.iter().map(|it| (ERROR, "fault", it));
    let forecasts = diagnosis.forecasts.iter().map(|it| (WARNING, "mind", it));
    for (style, label, finding) in faults.chain(forecasts) {
        let label = format!("{label}[{}]", finding.cause);
        let confidence = format!(" ({})", finding.confidence.name());
        page.line(&[
            (style, &label),
            (STRONG, ": "),
            (STRONG, &finding.title),
            (FAINT, &confidence),
        ]);
    }
    let advice = format!("For reasons and fixes: gputriage diagnose [LOG] --probe {file}");
    page.heading(Style::new(), &advice);
    page.finish()
}
