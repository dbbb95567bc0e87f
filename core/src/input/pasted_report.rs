//! Reads our own report when it comes back in a paste, as Markdown or copied from GitHub's page.
//!
//! The advice is blanked, because it names errors that did not happen. The quoted lines lose their
//! gutter, and the environment table becomes facts. Line feeds are kept, so line numbers hold.

use memchr::{memchr_iter, memmem, memrchr};

use crate::model::diagnosis::{Fact, Origin, Unread};
use crate::model::printable;
use crate::model::record_words::{
    ADVICE_STARTS, END, ENVIRONMENT, EVIDENCE, FILE, GAP, START, SUPPLIED, UNREAD,
};

/// No record is longer, so a lost last line cannot make us hold a whole log.
const RECORD_LIMIT: usize = 128 * 1024;
/// No advice is longer.
const LOOK_BEHIND: usize = 16 * 1024;
/// Text is gathered in steps of this size, so that the result is the same however it is fed.
const STEP: usize = 128 * 1024;
/// How many lines of a record a person or a terminal may have added or broken.
const MOST_FOREIGN_LINES: usize = 200;
/// Further than any rule looks.
const LONGEST_GAP: usize = 4000;
const FILLER_WIDTH: usize = 100;
const FACT_LIMIT: usize = 1000;
const UNREAD_LIMIT: usize = 100;
const TABLE_HEAD: [&str; 3] = ["fact", "value", "from"];
const NO_FACTS: &str = "Not stated.";

#[derive(Default)]
pub(crate) struct Readback {
    held: String,
    /// How much has been added to `held` since it was last searched.
    unsearched: usize,
    line_feeds: u64,
    facts: Vec<(String, Fact)>,
    /// What the reports say was not read when they were made.
    pub unread: Vec<Unread>,
}

impl Readback {
    pub(crate) fn push(&mut self, mut text: &str, out: &mut dyn FnMut(&str)) {
        while !text.is_empty() {
            let part;
            (part, text) = text.split_at(text.ceil_char_boundary(STEP - self.unsearched));
            self.held.push_str(part);
            self.unsearched += part.len();
            if self.unsearched >= STEP {
                self.release(false, out);
            }
        }
    }

    /// Passes on what is still held, and returns the facts of the environment tables.
    pub(crate) fn finish(&mut self, out: &mut dyn FnMut(&str)) -> Vec<(String, Fact)> {
        self.release(true, out);
        std::mem::take(&mut self.facts)
    }

    /// A report is known by its record, since its heading may be lost, or only be mentioned.
    fn release(&mut self, is_last: bool, out: &mut dyn FnMut(&str)) {
        let mut held = std::mem::take(&mut self.held);
        let (mut done, mut next_record) = (0, held.len());
        for start in record_starts(&held) {
            if start < done {
                continue;
            }
            if !is_last && held.len() - start < RECORD_LIMIT {
                next_record = start;
                break;
            }
            let behind = held.ceil_char_boundary(start.saturating_sub(LOOK_BEHIND).max(done));
            let advice = behind + advice_start(&held[behind..start]);
            self.pass(&held[done..advice], out);
            self.pass(&"\n".repeat(line_feeds(&held[advice..start])), out);
            done = start + record_length(&held[start..]);
            let mut text = String::new();
            for line in held[start..done].split_inclusive('\n') {
                self.record_line(line.trim_end_matches('\n'), &mut text);
                text.extend(line.ends_with('\n').then_some('\n'));
                self.line_feeds += u64::from(line.ends_with('\n'));
            }
            out(&text);
        }
        let kept = if is_last { 0 } else { LOOK_BEHIND };
        let end = held.floor_char_boundary(next_record.saturating_sub(kept).max(done));
        self.pass(&held[done..end], out);
        held.drain(..end);
        (self.held, self.unsearched) = (held, 0);
    }

    fn pass(&mut self, text: &str, out: &mut dyn FnMut(&str)) {
        self.line_feeds += line_feeds(text) as u64;
        out(text);
    }

    fn record_line(&mut self, line: &str, out: &mut String) {
        let line = line.trim_end_matches('\r');
        let bare = bare(line);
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
        } else if let Some((file, reason)) = unread_part(bare) {
            let plain = |text: &str| printable(text.trim_matches([' ', '`']));
            let (file, reason) = (plain(file), plain(reason));
            if self.unread.len() < UNREAD_LIMIT {
                self.unread.push(Unread { file, reason });
            }
        } else if !self.table_row(bare.trim_end()) && !is_frame(bare) {
            out.push_str(line);
        }
    }

    /// Whether `line` is a row of the environment table.
    fn table_row(&mut self, line: &str) -> bool {
        let Some([name, value, from]) = cells(line) else {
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

fn line_feeds(text: &str) -> usize {
    memchr_iter(b'\n', text.as_bytes()).count()
}

/// Without the marks of a quotation.
fn bare(line: &str) -> &str {
    line.trim_start_matches(['>', ' '])
}

/// The cells of a row of three. A browser copies them with tabs.
fn cells(line: &str) -> Option<[&str; 3]> {
    let cells = line.trim_end().trim_matches('|').split(['|', '\t']);
    let cells = cells.take(4).map(|cell| cell.trim_matches([' ', '`']));
    cells.collect::<Vec<_>>().try_into().ok()
}

fn unread_part(line: &str) -> Option<(&str, &str)> {
    line.strip_prefix(UNREAD)?.split_once(": ")
}

fn has_gutter(line: &str) -> bool {
    let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
    after_number.starts_with(" |") || after_number.starts_with(" :")
}

/// Where a record begins: at its table, or at its quoted lines if only those were copied.
fn record_starts(text: &str) -> Vec<usize> {
    /// The marks of a quotation and a heading are no longer.
    const LEAD: usize = 16;
    /// Nor are the first lines of a record.
    const OPENING: usize = 1000;
    let bytes = text.as_bytes();
    let found = [ENVIRONMENT, FILE].map(|words| memmem::find_iter(bytes, words));
    let start_of_record = |at: usize| {
        let from = at.saturating_sub(LEAD);
        let after_line_feed = memrchr(b'\n', &bytes[from..at]).map(|feed| from + feed + 1);
        let start = after_line_feed.or((from == 0).then_some(0))?;
        let opening = &text[start..text.floor_char_boundary(start + OPENING)];
        let lines = opening.lines().map(|line| bare(line).trim_end());
        let mut lines = lines.filter(|line| !line.is_empty() && !line.starts_with("```"));
        let (first, second) = (lines.next()?, lines.next()?);
        let is_table = is_heading(first, ENVIRONMENT)
            && (second == NO_FACTS || cells(second) == Some(TABLE_HEAD));
        let is_listing = first.starts_with(FILE) && first.ends_with(':') && has_gutter(second);
        (is_table || is_listing).then_some(start)
    };
    let mut starts: Vec<usize> =
        (found.into_iter().flatten().filter_map(start_of_record)).collect();
    starts.sort_unstable();
    starts
}

/// Where the advice begins in the text before a record: at the heading, or else at its own first words.
fn advice_start(text: &str) -> usize {
    let (mut heading, mut first_words, mut at) = (None, None, 0);
    for line in text.split_inclusive('\n') {
        let words = line
            .trim_start_matches(['>', '#', ' '])
            .replace(['*', '\r'], "");
        if (words.strip_prefix(START)).is_some_and(|rest| rest.starts_with([':', '\n'])) {
            heading = Some(at);
        } else if names_a_cause(&words) || ADVICE_STARTS.iter().any(|one| words.starts_with(one)) {
            first_words.get_or_insert(at);
        }
        at += line.len();
    }
    heading.or(first_words).unwrap_or(text.len())
}

fn names_a_cause(line: &str) -> bool {
    line.starts_with("Cause: ") && (line.contains(" (certain)") || line.contains(" (likely)"))
}

/// A record runs through its last line. If that is lost, it ends before the first line that is not its own.
fn record_length(text: &str) -> usize {
    let (mut at, mut first_foreign, mut foreign) = (0, None, 0);
    for line in text[..text.floor_char_boundary(RECORD_LIMIT)].split_inclusive('\n') {
        let words = bare(line).trim_end();
        if words.contains(END) {
            return at + line.len();
        }
        let is_own = words.is_empty()
            || has_gutter(words)
            || words.starts_with([GAP, '{'])
            || cells(words).is_some()
            || unread_part(words).is_some()
            || is_frame(words);
        if !is_own {
            first_foreign.get_or_insert(at);
            foreign += 1;
        }
        if foreign > MOST_FOREIGN_LINES {
            break;
        }
        at += line.len();
    }
    first_foreign.unwrap_or(at)
}

fn is_heading(line: &str, heading: &str) -> bool {
    line.trim_start_matches(['>', '#', ' ']).trim_end() == heading
}

/// What the report puts around its record.
fn is_frame(line: &str) -> bool {
    let starts = [FILE, "```", "|---", "<details>", "</details>", NO_FACTS];
    is_heading(line, ENVIRONMENT)
        || is_heading(line, EVIDENCE)
        || cells(line) == Some(TABLE_HEAD)
        || line.ends_with(END)
        || starts.iter().any(|start| line.starts_with(start))
}

/// Stands in for text that was left out. A carriage return ends a line without counting as one.
fn fill(bytes: usize, lines: Option<usize>, out: &mut String) {
    // A made-up report of nothing but gaps must not grow without bound.
    let bytes = bytes
        .min(LONGEST_GAP)
        .min((8 * RECORD_LIMIT).saturating_sub(out.len()));
    let end = out.len() + bytes;
    let lines = lines.unwrap_or(bytes / FILLER_WIDTH).min(bytes / 2);
    out.push_str(&".\r".repeat(lines));
    while out.len() < end {
        out.push_str(&" ".repeat((end - out.len()).min(FILLER_WIDTH) - 1));
        out.push('\r');
    }
}
