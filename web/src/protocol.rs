//! Messages between the page and its worker. Both always come from one build, so nothing here is versioned.
//!
//! The page posts `[id, request as JSON, blobs]`. The worker posts `[id, fraction read]` any number
//! of times, then `[id, Result<answer, RequestError> as JSON]`.

use gputriage_core::share::IssueLink;
use serde::{Deserialize, Serialize};

use crate::labelled::Labelled;

/// Each variant names its answer.
#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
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
pub enum RequestError {
    /// A newer input took this one's place.
    Cancelled,
    /// The input is at fault; the text says how.
    Input(String),
    /// The worker did not load, or has stopped.
    Engine(String),
}

impl RequestError {
    pub fn input(error: impl ToString) -> Self {
        Self::Input(error.to_string())
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Reading {
    /// Absent when there was nothing to diagnose: only rule files, or only unreadable ones.
    pub diagnosis: Option<Labelled>,
    /// One message for each input that was left out.
    pub problems: Vec<String>,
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
