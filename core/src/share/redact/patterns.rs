//! Regular expressions that are compiled only once a text has one of their keywords.

use std::ops::Range;
use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};

/// Keywords in lower case with `|` between them, and a pattern whose groups capture private values.
pub(super) type Row = (&'static str, &'static str);

pub(super) struct Patterns(Vec<Pattern>);

struct Pattern {
    keywords: &'static str,
    source: String,
    compiled: OnceLock<Regex>,
}

impl Patterns {
    /// `name` is what `<name>` stands for in the rows.
    pub fn new(rows: &[Row], name: &str) -> Self {
        let pattern = |&(keywords, source): &Row| Pattern {
            keywords,
            source: source.replace("<name>", name),
            compiled: OnceLock::new(),
        };
        Self(rows.iter().map(pattern).collect())
    }

    pub fn captured(&self, text: &str) -> Vec<Range<usize>> {
        let lower = text.to_ascii_lowercase();
        let mut ranges = Vec::new();
        for pattern in &self.0 {
            if pattern.keywords.split('|').any(|word| lower.contains(word)) {
                let compiled = pattern.compiled.get_or_init(|| regex(&pattern.source));
                ranges.extend(captured(compiled, text));
            }
        }
        ranges
    }
}

pub(super) fn regex(pattern: &str) -> Regex {
    RegexBuilder::new(pattern)
        .unicode(false)
        .multi_line(true)
        .build()
        .expect("a tested pattern")
}

/// What the groups of `pattern` capture in `text`.
pub(super) fn captured(pattern: &Regex, text: &str) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    for groups in pattern.captures_iter(text.as_bytes()) {
        let found = groups.iter().skip(1).flatten().map(|group| group.range());
        ranges.extend(found.filter(|range| text.get(range.clone()).is_some()));
    }
    ranges
}

/// The longest stretches of `text` whose characters all belong.
pub(super) fn runs(text: &str, belongs: fn(char) -> bool) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = at + text[at..].find(belongs)?;
        at = run_end(text, start, belongs);
        Some(start..at)
    })
}

pub(super) fn run_end(text: &str, start: usize, belongs: fn(char) -> bool) -> usize {
    text.len() - text[start..].trim_start_matches(belongs).len()
}

/// The end of the line before `at`, of at most `length` bytes.
pub(super) fn line_before(text: &str, at: usize, length: usize) -> &str {
    let near = &text[text.ceil_char_boundary(at.saturating_sub(length))..at];
    near.rsplit('\n').next().unwrap_or_default()
}

pub(super) fn starts_with_any(text: &str, starts: &str) -> bool {
    starts.split(' ').any(|start| text.starts_with(start))
}

/// Whether `text` holds one of the lower-case `phrases`, in any case.
pub(super) fn mentions(text: &str, phrases: &str) -> bool {
    let lower = text.to_ascii_lowercase();
    phrases.split(' ').any(|phrase| lower.contains(phrase))
}
