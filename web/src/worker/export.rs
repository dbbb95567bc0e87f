//! Writes a diagnosis in each form that is meant for others.

use gputriage_core::Diagnosis;
use gputriage_core::diagnosis::Verdict;
use gputriage_core::share::{self, Options};
use gputriage_web::protocol::Exports;

pub fn write(diagnosis: &Diagnosis, redact: bool, repository: &str) -> Exports {
    let options = Options { redact };
    let redacted = share::redact(diagnosis);
    let shared = if redact { &redacted.value } else { diagnosis };
    let link = if diagnosis.verdict == Verdict::Unrecognised {
        share::rule_request_link
    } else {
        share::issue_link
    };
    Exports {
        markdown: share::markdown(diagnosis, &options),
        json: serde_json::to_string_pretty(shared).unwrap_or_default() + "\n",
        fragment: share::to_fragment(diagnosis).map_err(|error| error.to_string()),
        replaced: redacted
            .replacements
            .into_iter()
            .map(|each| (each.original, each.placeholder))
            .collect(),
        caution: share::before_filing(diagnosis).map(str::to_owned),
        issue: (!repository.trim().is_empty())
            .then(|| link(repository, diagnosis, &options).map_err(|error| error.to_string())),
    }
}
