//! Links that open GitHub's "new issue" page, prefilled.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::ShareError;
use super::escape::clip;
use super::report::{Options, bare_records, markdown};
use crate::model::diagnosis::Diagnosis;
use crate::model::printable;

/// GitHub refuses addresses from about 8,000 bytes, and its sign-in page wraps ours in another.
const URL_LIMIT: usize = 6_000;
const PASTE_HERE: &str =
    "<!-- The report is too long for a link. Paste it here from your clipboard. -->\n";

/// A GitHub repository, read from `OWNER/NAME` or from its address.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Repository(String);

impl FromStr for Repository {
    type Err = ShareError;

    fn from_str(text: &str) -> Result<Self, ShareError> {
        let text = text.trim();
        let hosts = [
            "https://github.com/",
            "https://www.github.com/",
            "github.com/",
            "git@github.com:",
        ];
        let address = hosts.iter().find_map(|host| text.strip_prefix(host));
        let path = address
            .and_then(|path| path.split(['?', '#']).next())
            .unwrap_or(text);
        let mut parts = path.trim_end_matches('/').split('/');
        let owner = parts.next().unwrap_or_default();
        let name = parts.next().unwrap_or_default().trim_end_matches(".git");
        let valid = |part: &str, marks: &[u8]| {
            let allowed = |b: u8| b.is_ascii_alphanumeric() || marks.contains(&b);
            part.len() <= 100 && part.bytes().all(allowed) && part.bytes().any(|b| b != b'.')
        };
        if valid(owner, b"-_")
            && valid(name, b"-_.")
            && (address.is_some() || parts.next().is_none())
        {
            Ok(Self(format!("{owner}/{name}")))
        } else {
            Err(ShareError::NotARepository(clip(text, 100)))
        }
    }
}

impl fmt::Display for Repository {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct IssueLink {
    pub url: String,
    /// It always goes to the clipboard too: where blank issues are off, GitHub drops the address's copy.
    pub body: String,
    /// Whether the address has room for the body.
    pub is_complete: bool,
}

/// Opens an issue in `repository` with the report as its body.
pub fn issue_link(
    repository: &str,
    diagnosis: &Diagnosis,
    options: &Options,
) -> Result<IssueLink, ShareError> {
    let body = markdown(diagnosis, options);
    prefilled(repository, &title(&options.apply(diagnosis)), body)
}

/// Opens a request for a rule in `repository`, which is where the rules are kept.
pub fn rule_request_link(
    repository: &str,
    diagnosis: &Diagnosis,
    options: &Options,
) -> Result<IssueLink, ShareError> {
    let diagnosis = options.apply(diagnosis);
    let questions = "### What I ran\n\n\n### What fixed it, if anything did\n\n\n";
    let record = bare_records(&diagnosis).find(|record| record.len() <= 50_000);
    let body = format!("{questions}{}", record.unwrap_or_default());
    prefilled(
        repository,
        &format!("Rule request: {}", title(&diagnosis)),
        body,
    )
}

/// The error's own words, which are what the next person will search for.
fn title(diagnosis: &Diagnosis) -> String {
    let evidence = diagnosis
        .findings
        .first()
        .and_then(|finding| finding.evidence.first());
    let quote = diagnosis.error.as_ref().or(evidence);
    clip(
        printable(quote.map_or(&diagnosis.summary, |quote| &quote.text)).trim(),
        160,
    )
}

fn prefilled(repository: &str, title: &str, body: String) -> Result<IssueLink, ShareError> {
    let repository: Repository = repository.parse()?;
    let start = format!(
        "https://github.com/{repository}/issues/new?title={}&body=",
        encode(title)
    );
    let url = format!("{start}{}", encode(&body));
    let is_complete = url.len() <= URL_LIMIT;
    Ok(IssueLink {
        url: if is_complete {
            url
        } else {
            start + &encode(PASTE_HERE)
        },
        body,
        is_complete,
    })
}

fn encode(text: &str) -> String {
    let mut out = String::new();
    for byte in text.bytes() {
        match byte {
            b' ' => out.push('+'),
            _ if byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) => out.push(byte.into()),
            _ => out += &format!("%{byte:02X}"),
        }
    }
    out
}
