//! The diagnosis as a GitHub issue.

use std::borrow::Cow;

use super::advice::{advice, headline};
use super::record::{Detail, record};
use super::redact::redact;
use crate::model::diagnosis::Diagnosis;
use crate::model::record_words::{END, START};

/// GitHub takes 65,536 characters. We count bytes, and leave room for the reporter's own words.
const LIMIT: usize = 60_000;
const ADVICE_LIMIT: usize = 12_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Options {
    /// Replace secrets, names and addresses.
    pub redact: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { redact: true }
    }
}

impl Options {
    pub(super) fn apply<'a>(&self, diagnosis: &'a Diagnosis) -> Cow<'a, Diagnosis> {
        if self.redact {
            Cow::Owned(redact(diagnosis).value)
        } else {
            Cow::Borrowed(diagnosis)
        }
    }
}

/// A report that fits an issue's body, and gives the same diagnosis when it is pasted back.
pub fn markdown(diagnosis: &Diagnosis, options: &Options) -> String {
    let diagnosis = options.apply(diagnosis);
    let top = format!(
        "## {START}: {}\n\n{}",
        headline(&diagnosis),
        advice(&diagnosis, ADVICE_LIMIT)
    );
    let note = if options.redact {
        "USER, HOST1, DIR1, 192.0.2.1 and the like stand for private values."
    } else {
        "Not redacted."
    };
    let foot = format!("*{note}* — {END}\n");
    let room = LIMIT - top.len() - foot.len();
    let mut records = Detail::LEVELS
        .iter()
        .map(|&detail| record(&diagnosis, detail));
    let record = records.find(|record| record.len() <= room);
    top + record
        .as_deref()
        .unwrap_or("The evidence is too long: attach the log.\n\n")
        + &foot
}

/// The record without advice, at each level of detail.
pub(super) fn bare_records(diagnosis: &Diagnosis) -> impl Iterator<Item = String> {
    let whole = |&detail| format!("## {START}\n\n{}{END}\n", record(diagnosis, detail));
    Detail::LEVELS.iter().map(whole)
}
