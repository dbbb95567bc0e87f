//! What a probe report says about a machine, and whether that is the machine that wrote the log.

mod compare;
mod facts;
mod health;
mod identity;
mod will_it_work;

pub(crate) use compare::list;

use crate::facts::Observation;
use crate::input::embedded_reports::{Found, Reports};
use crate::model::diagnosis::{Ask, Finding};
use crate::model::report::{Assessment, Node};
use crate::rules::machine_format::Severity;
use crate::rules::{Rules, Values};
use crate::scan::Log;
use crate::scope::Evidence;
use identity::StatedFacts;

/// The machines of all reports, and what the user should be told about the reports.
pub(crate) struct Machines<'a> {
    pub all: Vec<Machine<'a>>,
    notes: Vec<String>,
}

/// One report, read as facts.
pub(crate) struct Machine<'a> {
    pub name: String,
    pub found: &'a Found,
    pub facts: Vec<Observation>,
    /// The report's facts alone, for the conditions in `rules/machine/`.
    pub evidence: Evidence<'a>,
    /// How the report contradicts the logs. Empty if it does not.
    contradictions: String,
}

/// A cause that a report shows.
#[derive(Clone)]
pub(crate) struct MachineFault {
    pub finding: Finding,
    /// What would settle it, if it is only possible.
    pub asks: Vec<Ask>,
    /// In one sentence, for the table.
    pub reason: String,
    pub severity: Severity,
    pub group: Option<String>,
}

impl Machine<'_> {
    pub fn could_have_written_the_log(&self) -> bool {
        self.contradictions.is_empty()
    }
}

impl<'a> Machines<'a> {
    /// `None` if the input holds no report. `given` are the facts that the user stated.
    pub fn read(
        rules: &'a Rules,
        reports: &'a Reports,
        logs: &[Log],
        given: &[Observation],
    ) -> Option<Self> {
        if reports.found.is_empty() && reports.unreadable.is_empty() {
            return None;
        }
        let (stated, mut all) = (StatedFacts::of(rules, logs, given), Vec::new());
        for found in &reports.found {
            let facts = facts::observe(rules, found, stated.gpu_in(&found.report));
            let evidence = Evidence::gather(rules, &[], facts.clone());
            let contradictions = stated.contradictions(&found.report, &facts, &evidence.scope());
            all.push(Machine {
                name: node_name(found, &all),
                found,
                contradictions: contradictions.join("; "),
                evidence,
                facts,
            });
        }
        let mut notes = notes_on_unread(reports);
        notes.extend(notes_on_other_machines(&all));
        notes.extend(remarks(rules, &all));
        let first = all.iter().find(|one| one.could_have_written_the_log());
        let prose = first.and_then(|one| stated.remark_on_prose(&one.found.report));
        notes.extend(prose.map(|it| {
            format!("{it}. The advice follows the report: check that it is from the machine that failed.")
        }));
        Some(Self { all, notes })
    }

    /// `faults` has those of each machine in turn.
    pub fn assessment<'f>(&self, faults: impl Iterator<Item = &'f [MachineFault]>) -> Assessment {
        let node = |(machine, faults): (&Machine, _)| Node {
            name: machine.name.clone(),
            believed: machine.could_have_written_the_log(),
            capabilities: will_it_work::capabilities(&machine.evidence.scope(), faults),
            kernels: will_it_work::kernel_rows(&machine.found.report),
            report: machine.found.report.clone(),
        };
        let nodes: Vec<Node> = self.all.iter().zip(faults).map(node).collect();
        let place = |Machine { found, .. }: &Machine| {
            Some((
                found.file.clone(),
                *found.lines.first()?..=*found.lines.last()?,
            ))
        };
        Assessment {
            differences: compare::differences(&self.all),
            nodes,
            notes: self.notes.clone(),
            places: self.all.iter().filter_map(place).collect(),
        }
    }
}

fn notes_on_unread(reports: &Reports) -> Vec<String> {
    let mut notes: Vec<String> = (reports.unreadable.iter())
        .map(|(file, error)| format!("A report in {file} was not used: {error}."))
        .collect();
    if reports.is_incomplete {
        notes.push(format!(
            "The input holds too much to search it all for reports: {} were read.",
            reports.found.len()
        ));
    }
    notes
}

/// One note for all the reports that contradict the log in the same way.
fn notes_on_other_machines(all: &[Machine]) -> Vec<String> {
    let mut groups: Vec<(&str, Vec<String>)> = Vec::new();
    for machine in all.iter().filter(|one| !one.could_have_written_the_log()) {
        match groups
            .iter_mut()
            .find(|(same, _)| *same == machine.contradictions)
        {
            Some((_, names)) => names.push(machine.name.clone()),
            None => groups.push((&machine.contradictions, vec![machine.name.clone()])),
        }
    }
    let note = |(contradictions, names): &(&str, Vec<String>)| {
        format!(
            "The report of {} is from another machine or environment than the log, so it was not used for the log. \
             {contradictions}. Run `gputriage probe` where the failing command runs, with the same environment active.",
            list(names)
        )
    };
    groups.iter().map(note).collect()
}

/// The remarks that are about a machine, and not about a cause.
fn remarks(rules: &Rules, all: &[Machine]) -> Vec<String> {
    let mut notes = Vec::new();
    for rule in rules
        .machine
        .remark
        .iter()
        .filter(|it| it.causes.is_empty())
    {
        for machine in all.iter().filter(|one| one.could_have_written_the_log()) {
            let scope = machine.evidence.scope();
            let text = rule.text.fill(&scope);
            let text = text.filter(|_| scope.allows(&rule.when, &rule.unless));
            notes.extend(text.map(|text| match all.len() {
                1 => text,
                _ => format!("On {}: {text}", machine.name),
            }));
        }
    }
    notes
}

fn node_name(found: &Found, earlier: &[Machine]) -> String {
    let name = match (&found.label, found.report.node_index) {
        (Some(label), _) if label.parse::<u32>().is_ok() => format!("task {label}"),
        (Some(label), _) => label.clone(),
        (None, Some(index)) => format!("{} (node {index})", found.file),
        (None, None) => found.file.clone(),
    };
    match earlier.iter().any(|node| node.name == name) {
        true => format!("{name} (report {})", earlier.len() + 1),
        false => name,
    }
}
