//! Replaces secrets, user names, host names and addresses with placeholders.
//!
//! A first pass finds private values where their place gives them away (`/home/ada`). A second
//! replaces them there and wherever else they stand (`/tmp/torchinductor_ada`). A placeholder has
//! the shape of what it replaces, so that rules still match and commands stay valid shell.

mod addresses;
mod names;
mod secrets;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::ops::Range;

use aho_corasick::automaton::Automaton;
use aho_corasick::nfa::noncontiguous::NFA;
use regex::bytes::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::diagnosis::Diagnosis;

/// A kind of private value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Private {
    Secret,
    Email,
    User,
    Host,
    Address,
}

impl Private {
    pub fn name(self) -> &'static str {
        match self {
            Self::Secret => "secret",
            Self::Email => "e-mail address",
            Self::User => "user name",
            Self::Host => "host name",
            Self::Address => "address",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Replacement {
    pub kind: Private,
    /// Of a secret only the first characters, since this list is shown on screens and in CI logs.
    pub original: String,
    pub placeholder: String,
}

impl fmt::Display for Replacement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} {} -> {}",
            self.kind.name(),
            self.original,
            self.placeholder
        )
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Redacted<T> {
    pub value: T,
    /// What was replaced, to show before anything is shared.
    pub replacements: Vec<Replacement>,
}

pub fn redact_text(text: &str) -> Redacted<String> {
    let mut value = Value::from(text);
    let replacements = redact_json(&mut value);
    Redacted {
        value: value.as_str().unwrap_or_default().to_owned(),
        replacements,
    }
}

/// Through text, since `to_value` and `from_value` would compile each type again for the page.
fn as_json(part: &impl serde::Serialize) -> Value {
    serde_json::to_string(part)
        .and_then(|text| serde_json::from_str(&text))
        .expect("a diagnosis is JSON")
}

pub fn redact(diagnosis: &Diagnosis) -> Redacted<Diagnosis> {
    // By way of JSON, so that a field that is added later cannot be forgotten.
    let mut json = as_json(diagnosis);
    json["basis"] = as_json(&diagnosis.basis);
    let replacements = redact_json(&mut json);
    let mut value: Diagnosis = serde_json::from_str(&json.to_string()).unwrap_or_else(|_| {
        // A private name was also the name of a state in the probe report.
        json["machine"] = Value::Null;
        serde_json::from_str(&json.to_string()).expect("identifiers are left alone")
    });
    value.basis = serde_json::from_str(&json["basis"].to_string()).expect("quotes stay quotes");
    Redacted {
        value,
        replacements,
    }
}

/// Fields that hold our identifiers and references, never the user's text.
const IDENTIFIERS: &[&str] = &[
    "verdict",
    "cause",
    "confidence",
    "fault",
    "layers",
    "origin",
    "sources",
    "fact",
    "implied_by",
    "status",
    "weight",
];
/// Fields that the rules wrote. A host in them is public unless the user's own text has it too.
const ADVICE: &[&str] = &[
    "title",
    "explanation",
    "summary",
    "commands",
    "check",
    "wont_help",
    "note",
];

fn redact_json(json: &mut Value) -> Vec<Replacement> {
    let mut redactor = Redactor::default();
    let mut spans = Vec::new();
    each_string(json, "", &mut |key, text| {
        spans.push(redactor.learn(key, text))
    });
    let known = NFA::new(redactor.known.iter().map(|(value, _)| value)).ok();
    let mut spans = spans.into_iter();
    each_string(json, "", &mut |_, text| {
        *text = redactor.rewrite(text, spans.next().unwrap_or_default(), known.as_ref());
    });
    redactor.replacements
}

fn each_string(json: &mut Value, key: &str, visit: &mut dyn FnMut(&str, &mut String)) {
    match json {
        Value::String(text) if !IDENTIFIERS.contains(&key) => visit(key, text),
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| each_string(item, key, visit)),
        Value::Object(fields) => {
            for (name, field) in fields {
                // A fact's `value` is known by the fact's name.
                each_string(field, if name == "value" { key } else { name }, visit);
            }
        }
        _ => {}
    }
}

type Span = (Range<usize>, Private);

#[derive(Default)]
struct Redactor {
    /// Values to look for everywhere.
    known: Vec<(String, Private)>,
    seen: HashSet<String>,
    placeholders: HashMap<String, String>,
    counts: HashMap<Private, usize>,
    replacements: Vec<Replacement>,
}

impl Redactor {
    /// The key says what a bare value is: `"hostname": "gpu7"`, `"cudnn": "10.0.1.6"`.
    fn learn(&mut self, key: &str, text: &str) -> Vec<Span> {
        let line = format!("{key}: {text}");
        let offset = line.len() - text.len();
        let mut spans = Vec::new();
        secrets::find(&line, &mut spans);
        names::find_users(&line, &mut spans);
        if !ADVICE.contains(&key) {
            names::find_hosts(&line, &mut spans);
        }
        addresses::find(&line, &mut spans);
        spans.retain(|(range, _)| range.start >= offset && line.get(range.clone()).is_some());
        for (range, kind) in &mut spans {
            let value = &line[range.clone()];
            let first_label = value
                .split('.')
                .next()
                .filter(|label| *kind == Private::Host && names::is_numbered(label));
            for value in first_label.into_iter().chain([value]) {
                if self.seen.insert(value.to_owned()) {
                    self.known.push((value.to_owned(), *kind));
                }
            }
            *range = range.start - offset..range.end - offset;
        }
        spans
    }

    fn rewrite(&mut self, text: &str, mut spans: Vec<Span>, known: Option<&NFA>) -> String {
        for found in known
            .into_iter()
            .filter_map(|known| known.try_find_overlapping_iter(text.into()).ok())
            .flatten()
        {
            let kind = self.known[found.pattern()].1;
            let private = match kind {
                Private::Secret => found.len() >= 8,
                Private::Email => true,
                Private::Address => addresses::stands_alone(text, found.range()),
                Private::User | Private::Host => names::means_the_name(text, found.range()),
            };
            if private {
                spans.push((found.range(), kind));
            }
        }
        // The sort is stable: of equal spans, the one found first decides the kind.
        spans.sort_by_key(|(range, _)| (range.start, std::cmp::Reverse(range.end)));
        let mut out = String::new();
        let mut done = 0;
        for (range, kind) in spans {
            if range.end > done {
                let start = range.start.max(done);
                out.push_str(&text[done..start]);
                out.push_str(&self.placeholder(&text[start..range.end], kind));
                done = range.end;
            }
        }
        out + &text[done..]
    }

    fn placeholder(&mut self, value: &str, kind: Private) -> String {
        if let Some(placeholder) = self.placeholders.get(value) {
            return placeholder.clone();
        }
        let count = self.counts.entry(kind).or_default();
        *count += 1;
        let placeholder = match kind {
            Private::Secret => secrets::PLACEHOLDER.to_owned(),
            Private::Email => "EMAIL".to_owned(),
            Private::User if *count == 1 => "USER".to_owned(),
            Private::User => format!("USER{count}"),
            // A container's id says that the log is from a container.
            Private::Host if value.len() == 12 && value.bytes().all(|b| b.is_ascii_hexdigit()) => {
                format!("{count:012}")
            }
            Private::Host => format!("HOST{count}"),
            Private::Address => addresses::placeholder(value, *count),
        };
        let original = match kind {
            Private::Secret => value
                .chars()
                .take((value.len() / 6).min(4))
                .chain(['…'])
                .collect(),
            _ => value.to_owned(),
        };
        self.replacements.push(Replacement {
            kind,
            original,
            placeholder: placeholder.clone(),
        });
        self.placeholders
            .insert(value.to_owned(), placeholder.clone());
        placeholder
    }
}

fn regex(pattern: &str) -> Regex {
    RegexBuilder::new(pattern)
        .unicode(false)
        .multi_line(true)
        .build()
        .expect("a tested pattern")
}

/// What the groups of `pattern` capture in `text`.
fn captured<'a>(
    pattern: &'a Regex,
    text: &'a str,
) -> impl Iterator<Item = (Range<usize>, &'a str)> {
    pattern
        .captures_iter(text.as_bytes())
        .flat_map(move |groups| {
            (1..groups.len()).filter_map(move |index| {
                let range = groups.get(index)?.range();
                Some((range.clone(), text.get(range)?))
            })
        })
}
