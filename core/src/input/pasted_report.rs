//! Reads our own report when it comes back in a paste, as Markdown or copied from GitHub's page.
//!
//! The advice is blanked, because it names errors that did not happen. The quoted lines lose their
//! gutter, and the environment table becomes facts. Line feeds are kept, so line numbers hold.

use memchr::{memchr_iter, memmem};

use crate::model::diagnosis::{Fact, Origin};
use crate::model::record_words::{END, ENVIRONMENT, EVIDENCE, FILE, GAP, START, SUPPLIED};

/// No report is longer, so a lost last line cannot make us hold a whole log.
const HOLD_LIMIT: usize = 256 * 1024;
/// Further than any rule looks.
const LONGEST_GAP: usize = 4000;
const FILLER_WIDTH: usize = 100;
const FACT_LIMIT: usize = 1000;

#[derive(Default)]
pub(crate) struct Readback {
    /// The last few bytes that were passed on, in case a chunk ends within `START`.
    tail: Vec<u8>,
    /// The report since `START`.
    held: Option<String>,
    line_feeds: u64,
    facts: Vec<(String, Fact)>,
}

impl Readback {
    pub(crate) fn push(&mut self, mut text: &str, out: &mut dyn FnMut(&str)) {
        while !text.is_empty() {
            let marker = if self.held.is_some() { END } else { START };
            let found = self.end_of(marker, text);
            let (part, rest) = text.split_at(found.unwrap_or(text.len()));
            text = rest;
            if let Some(held) = &mut self.held {
                held.push_str(part);
                if found.is_some() || held.len() > HOLD_LIMIT {
                    self.release(out);
                }
            } else {
                self.line_feeds += memchr_iter(b'\n', part.as_bytes()).count() as u64;
                out(part);
                self.held = found.map(|_| String::new());
            }
        }
    }

    /// Passes on what is still held, and returns the facts of the environment tables.
    pub(crate) fn finish(mut self, out: &mut dyn FnMut(&str)) -> Vec<(String, Fact)> {
        self.release(out);
        self.facts
    }

    /// Where in `text` the next `marker` ends, also if it began in an earlier chunk.
    fn end_of(&mut self, marker: &str, text: &str) -> Option<usize> {
        let (bytes, length, before) = (text.as_bytes(), marker.len(), self.tail.len());
        self.tail.extend(&bytes[..bytes.len().min(length)]);
        let found = memmem::find(&self.tail, marker.as_bytes())
            .map(|at| at + length - before)
            .or_else(|| memmem::find(bytes, marker.as_bytes()).map(|at| at + length));
        if found.is_some() {
            self.tail.clear();
        } else {
            if bytes.len() > length {
                self.tail = bytes[bytes.len() - length..].to_vec();
            }
            self.tail
                .drain(..self.tail.len().saturating_sub(length - 1));
        }
        found
    }

    fn release(&mut self, out: &mut dyn FnMut(&str)) {
        let Some(held) = self.held.take() else { return };
        self.tail.clear();
        let lines: Vec<&str> = held.split('\n').collect();
        // Without this heading it is no report, only a mention of one, and nothing may be lost.
        let record_start = lines.iter().position(|line| is_heading(line, ENVIRONMENT));
        let mut text = String::new();
        for (index, line) in lines.iter().enumerate() {
            if index > 0 {
                text.push('\n');
                self.line_feeds += 1;
            }
            match record_start {
                None => text.push_str(line),
                Some(start) if index <= start => {}
                Some(_) => self.record_line(line, &mut text),
            }
        }
        out(&text);
    }

    fn record_line(&mut self, line: &str, out: &mut String) {
        let line = line.trim_end_matches('\r');
        let bare = line.trim_start_matches(['>', ' ']);
        let after_number = bare.trim_start_matches(|c: char| c.is_ascii_digit());
        if let Some(quoted) = after_number.strip_prefix(" |") {
            out.push_str(quoted.strip_prefix(' ').unwrap_or(quoted));
        } else if let Some(context) = after_number.strip_prefix(" :") {
            // Out of its surroundings, a line that was harmless may read as an error.
            fill(
                context.trim_end().len(),
                Some(usize::from(!context.trim().is_empty())),
                out,
            );
        } else if let Some(size) = bare.strip_prefix(GAP) {
            let mut numbers = size.rsplit(' ').filter_map(|word| word.parse().ok());
            fill(numbers.next().unwrap_or(0), numbers.next(), out);
        } else if !self.table_row(bare.trim_end()) && !is_frame(bare) {
            out.push_str(line);
        }
    }

    /// Whether `line` is a row of the environment table. A browser copies its cells with tabs.
    fn table_row(&mut self, line: &str) -> bool {
        let cells = line.trim_matches('|').split(['|', '\t']);
        let cells: Vec<&str> = cells.map(|cell| cell.trim_matches([' ', '`'])).collect();
        let [name, value, from] = cells[..] else {
            return false;
        };
        let origins = [Origin::Prose, Origin::Inventory, Origin::Probe, Origin::Log];
        let supplied = from == SUPPLIED;
        let origin = origins.into_iter().find(|origin| origin.name() == from);
        let Some(origin) = origin.or(supplied.then_some(Origin::Prose)) else {
            return from.starts_with("implied by");
        };
        if self.facts.len() < FACT_LIMIT {
            let (value, line) = (value.replace('¦', "|"), Some(self.line_feeds + 1));
            let fact = Fact {
                value,
                origin,
                file: None,
                line,
                implied_by: None,
                supplied,
            };
            self.facts.push((name.to_owned(), fact));
        }
        true
    }
}

fn is_heading(line: &str, heading: &str) -> bool {
    line.trim_start_matches(['>', '#', ' ']).trim_end() == heading
}

/// What the report puts around its record.
fn is_frame(line: &str) -> bool {
    let starts = [
        FILE,
        "```",
        "|---",
        "<details>",
        "</details>",
        "Not stated.",
    ];
    is_heading(line, EVIDENCE)
        || line.ends_with(END)
        || starts.iter().any(|start| line.starts_with(start))
}

/// Stands in for text that was left out. A carriage return ends a line without counting as one.
fn fill(bytes: usize, lines: Option<usize>, out: &mut String) {
    // A made-up report of nothing but gaps must not grow without bound.
    let bytes = bytes
        .min(LONGEST_GAP)
        .min((4 * HOLD_LIMIT).saturating_sub(out.len()));
    let end = out.len() + bytes;
    let lines = lines.unwrap_or(bytes / FILLER_WIDTH).min(bytes / 2);
    out.push_str(&".\r".repeat(lines));
    while out.len() < end {
        out.push_str(&" ".repeat((end - out.len()).min(FILLER_WIDTH) - 1));
        out.push('\r');
    }
}
