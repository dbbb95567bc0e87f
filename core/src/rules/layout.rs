//! What the rules say about the shape of a line, as opposed to its message.

use std::sync::OnceLock;

use super::format::LinePattern;
use super::regex::{Regex, Searcher, plain_syntax};

/// How a line presents the text in it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tone {
    Plain,
    Warning,
    Error,
    /// Source code that a traceback or a compiler quotes.
    Source,
}

#[derive(Default)]
pub(crate) struct Layout {
    pub(super) prefixes: AnyOf,
    pub(super) line_starts: AnyOf,
    pub(super) warning_heads: AnyOf,
    pub(super) error_heads: AnyOf,
    pub(super) source_heads: AnyOf,
    pub json_fields: Vec<String>,
}

/// Patterns from all rule files, joined into one expression on first use.
#[derive(Default)]
pub(super) struct AnyOf {
    patterns: Vec<String>,
    compiled: OnceLock<Option<Regex>>,
}

/// Cuts off what launchers and log collectors put before a line.
pub(crate) struct Prefixes<'r>(Option<Searcher<'r>>);

impl AnyOf {
    pub fn extend(&mut self, patterns: &[LinePattern]) {
        let groups = patterns.iter().map(|line| format!("(?:{})", line.pattern));
        self.patterns.extend(groups);
    }

    fn searcher(&self, repetition: &str) -> Option<Searcher<'_>> {
        let compile = || {
            self.patterns.first()?;
            let any = format!("(?:{}){repetition}", self.patterns.join("|"));
            Regex::new(&any, plain_syntax()).ok()
        };
        Some(self.compiled.get_or_init(compile).as_ref()?.searcher())
    }
}

impl Prefixes<'_> {
    pub fn cut<'a>(&mut self, line: &'a [u8]) -> &'a [u8] {
        let end = self.0.as_mut().and_then(|run| run.end_from(line, 0));
        &line[end.unwrap_or(0)..]
    }
}

impl Layout {
    /// Only one may be held at a time.
    pub fn prefixes(&self) -> Prefixes<'_> {
        Prefixes(self.prefixes.searcher("+"))
    }

    pub fn starts_a_line(&self, text: &[u8]) -> bool {
        let starts = self.line_starts.searcher("");
        starts.is_some_and(|mut starts| starts.end_from(text, 0).is_some())
    }

    /// The spaces in a run-together line that were line breaks.
    pub fn lost_breaks(&self, line: &[u8]) -> Vec<usize> {
        let (mut breaks, mut from) = (Vec::new(), 0);
        let Some(mut starts) = self.line_starts.searcher("") else {
            return breaks;
        };
        for space in memchr::memchr_iter(b' ', line) {
            if space >= from
                && let Some(end) = starts.end_from(line, space + 1)
            {
                breaks.push(space);
                // A start may end in the space that precedes the next one.
                from = end - 1;
            }
        }
        breaks
    }

    /// The first head decides: a warning may quote an error, and an error a warning.
    pub fn tone(&self, head: &[u8]) -> Tone {
        [
            (&self.source_heads, Tone::Source),
            (&self.warning_heads, Tone::Warning),
            (&self.error_heads, Tone::Error),
        ]
        .into_iter()
        .filter_map(|(heads, tone)| Some((heads.searcher("")?.earliest_end(head)?, tone)))
        .min_by_key(|(end, _)| *end)
        .map_or(Tone::Plain, |(_, tone)| tone)
    }
}
