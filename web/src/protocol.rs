//! Messages between the page and its worker. Both always come from one build, so nothing here is versioned.
//!
//! The page posts `[id, request as JSON, blobs]`. The worker posts `[id, fraction read]` any number
//! of times, then `[id, Result<answer, Refusal> as JSON]`.

use std::ops::Deref;

use gputriage_core::share::IssueLink;
use gputriage_core::{Diagnosis, Rules};
use serde::{Deserialize, Serialize};

/// Each variant names its answer.
#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
    /// Has the engine get ready, by diagnosing an example: a [`Labelled`].
    WarmUp,
    /// Tells probe reports from logs: a [`Kind`] for each blob.
    Classify,
    /// Diagnoses the blobs, and cancels any earlier reading: a [`Reading`].
    Read {
        sources: Vec<(String, Kind)>,
        facts: Vec<(String, String)>,
    },
    /// States a fact about what was read: a [`Labelled`].
    Supply { fact: String, value: String },
    /// Unpacks a share link's fragment: its text, or `None` if it is no share link.
    OpenLink { fragment: String },
    /// Prepares what was read for the viewer: a [`LogInfo`] for each log.
    Index,
    /// These lines of a log, long ones cut around the needle: a [`Line`] for each.
    Lines {
        log: usize,
        numbers: Vec<u64>,
        needle: String,
    },
    /// The lines of a log that hold the needle: [`Matches`].
    Find { log: usize, needle: String },
    /// Writes the current diagnosis for others to read: [`Exports`].
    Export { redact: bool, repository: String },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    Log,
    Report,
    Rules,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Refusal {
    /// A newer input took this one's place.
    Cancelled,
    /// The input is at fault; the text says how.
    Input(String),
    /// The worker did not load, or has stopped.
    Engine(String),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Reading {
    /// Absent when there was nothing to diagnose: only rule files, or only unreadable ones.
    pub diagnosis: Option<Labelled>,
    /// One message for each input that was left out.
    pub problems: Vec<String>,
}

/// A diagnosis, with what the rules call its facts.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Labelled {
    diagnosis: Diagnosis,
    labels: Vec<(String, String)>,
}

impl Labelled {
    pub fn new(diagnosis: Diagnosis, rules: &Rules) -> Self {
        let implying = diagnosis
            .facts
            .values()
            .filter_map(|fact| fact.implied_by.as_ref());
        let asked = diagnosis.ask.iter().filter_map(|ask| ask.fact.as_ref());
        let named = diagnosis
            .facts
            .keys()
            .chain(implying)
            .chain(asked)
            .map(String::as_str);
        let always_drawn = ["gpu", "driver", "toolkit", "gcc", "torch"];
        let labels = named
            .chain(always_drawn)
            .filter_map(|fact| Some((fact.into(), rules.fact_label(fact)?.into())));
        Self {
            labels: labels.collect(),
            diagnosis,
        }
    }

    pub fn label<'a>(&'a self, fact: &'a str) -> &'a str {
        self.labels
            .iter()
            .find(|(name, _)| name == fact)
            .map_or(fact, |(_, label)| label)
    }
}

impl Deref for Labelled {
    type Target = Diagnosis;

    fn deref(&self) -> &Diagnosis {
        &self.diagnosis
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LogInfo {
    pub name: String,
    pub lines: u64,
    /// The viewer had no room for its end. The diagnosis read all of it.
    pub cut: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Line {
    pub number: u64,
    pub text: String,
    /// Only a part of the line is in `text`.
    pub cut: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Matches {
    pub lines: Vec<u64>,
    /// Further lines match, beyond those listed.
    pub more: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Exports {
    pub markdown: String,
    pub json: String,
    /// A link's fragment. It is always redacted.
    pub fragment: Result<String, String>,
    /// What redaction takes out, and what it puts in its place.
    pub replaced: Vec<(String, String)>,
    /// What to know before filing an issue.
    pub caution: Option<String>,
    /// Absent until a repository is named.
    pub issue: Option<Result<IssueLink, String>>,
}
