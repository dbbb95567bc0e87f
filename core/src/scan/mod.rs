//! Text in, a bounded list of matches out.

mod bare_message;
mod clues;
mod earlier_files;
mod error_block;
mod kept;
mod pass;
mod passage;
mod progress;
mod searches;
mod traceback;
mod waits;
mod window;
mod wording;

use std::ops::Range;
use std::sync::Arc;

pub(crate) use earlier_files::EarlierFiles;
pub(crate) use error_block::{ErrorBlock, Frame};
pub(crate) use passage::Passage;
pub(crate) use progress::{ENOUGH_STEPS, Progress};
pub(crate) use waits::Wait;

use crate::input::lines::{Block, Cleaner};
use crate::model::diagnosis::{Clues, Quote};
use crate::rules::keywords::Hit;
use crate::rules::{Owner, Rules, Tone};
use clues::Collector;
use earlier_files::thin_out;
use kept::Kept;
use pass::Pass;
use progress::Counter;
use traceback::LONGEST_TRACEBACK;
use waits::Waits;
use window::Window;
use wording::Wording;

/// The text kept on both sides of what is being scanned, so that no window is cut short.
const MARGIN: usize = window::NEAR_BEFORE + window::NEAR_AFTER;
/// Past this much of a log, each block gives fewer of a sign's repeats.
const THOROUGH_BYTES: u64 = 2 << 20;
/// One block of many different errors can fill the patterns' caches with 40 MB.
const ITEMS_BETWEEN_TRIMS: usize = 32;
/// A longer text is not judged by its shape, which spares every log the compiling of those patterns.
const SHORT_TEXT_BYTES: usize = 16 << 10;
/// Stands for any count of lines that is too far from the end to have been taken.
const MANY_LINES: u64 = 1000;

/// What is left of one text after the scan.
pub(crate) struct Log {
    /// In the text's order.
    pub matches: Vec<Match>,
    pub end: Progress,
    /// By sign: whether a marker that leaves no match was found.
    pub counted: Vec<bool>,
    pub waits: Waits,
    pub clues: Clues,
}

pub(crate) struct Match {
    /// An index into `Rules::signs`.
    pub sign: usize,
    pub progress: Progress,
    /// Where its line starts. Matches with the same row are on one line.
    pub row: u64,
    /// Without those of people and of other programs.
    pub lines_after: u64,
    pub tone: Tone,
    wording: Wording,
    /// For a general error: a cause or a symptom matches on its line too.
    pub is_claimed: bool,
    pub captures: Vec<(String, String)>,
    pub quote: Quote,
    pub passages: Vec<Passage>,
    /// For causes, symptoms and general errors.
    pub error: Option<Arc<ErrorBlock>>,
}

pub(crate) fn scan_text(rules: &Rules, name: &str, text: &str) -> Log {
    let mut scanner = Scanner::new(rules, name, Arc::default());
    scanner.feed(text);
    scanner.finish()
}

pub(crate) struct Scanner<'r> {
    cleaner: Cleaner<'r>,
    matcher: Matcher<'r>,
}

impl<'r> Scanner<'r> {
    pub fn new(rules: &'r Rules, name: &str, earlier: Arc<EarlierFiles>) -> Self {
        let matcher = Matcher {
            rules,
            name: crate::model::printable(name),
            clues: Collector::new(),
            block: Block::default(),
            dropped: 0,
            scanned: 0,
            counter: Counter::default(),
            earlier,
            kept: rules
                .signs
                .iter()
                .map(|sign| Kept::new(rules, sign.owner))
                .collect(),
            counted: vec![false; rules.signs.len()],
            waits: Waits::default(),
        };
        let cleaner = Cleaner::new(&rules.layout);
        Self { cleaner, matcher }
    }

    pub fn feed(&mut self, text: &str) {
        let matcher = &mut self.matcher;
        self.cleaner.feed(text, |block| {
            matcher.clues.read_line_starts(&block);
            matcher.block.append(&block);
            matcher.scan_to(matcher.block.text.len().saturating_sub(MARGIN));
            matcher.drop_scanned();
        });
    }

    pub fn finish(self) -> Log {
        let mut matcher = self.matcher;
        let block = self.cleaner.finish();
        matcher.clues.read_line_starts(&block);
        matcher.block.append(&block);
        matcher.scan_to(matcher.block.text.len());
        matcher.into_log()
    }
}

struct Matcher<'r> {
    rules: &'r Rules,
    name: String,
    clues: Collector,
    block: Block,
    /// The bytes that came before `block`.
    dropped: u64,
    /// How much of `block` has been scanned.
    scanned: usize,
    counter: Counter,
    earlier: Arc<EarlierFiles>,
    /// By sign.
    kept: Vec<Kept>,
    counted: Vec<bool>,
    waits: Waits,
}

/// For the signs that describe a text's shape, which has no keyword.
fn opening_hits<'a>(rules: &'a Rules, text: &[u8]) -> impl Iterator<Item = Hit> + use<'a> {
    let start = text.iter().position(|byte| !byte.is_ascii_whitespace());
    let signs = rules.signs.iter().enumerate();
    let wanted = signs.filter(|(_, owned)| owned.sign.at_start);
    wanted.filter_map(move |(sign, _)| {
        let span = start.map(|start| start..start + 1)?;
        Some(Hit { sign, span })
    })
}

/// For the signs that read prefixes: the first character of each line whose prefix has their keyword.
fn prefix_hits(rules: &Rules, block: &Block, within: &Range<usize>) -> Vec<Hit> {
    let (mut joined, mut lines) = (Vec::new(), Vec::new());
    for (at, prefix) in block.cut_prefixes().filter(|(at, _)| within.contains(at)) {
        joined.extend_from_slice(prefix);
        // No keyword has this byte, so none runs on into the next prefix.
        joined.push(0x7f);
        lines.push((joined.len(), at));
    }
    let mut hits = rules.keywords.find(&joined);
    hits.retain(|hit| (rules.signs.get(hit.sign)).is_some_and(|it| it.sign.in_prefix));
    for hit in &mut hits {
        let (_, at) = lines[lines.partition_point(|(end, _)| *end <= hit.span.start)];
        hit.span = at..at + 1;
    }
    hits
}

impl Matcher<'_> {
    fn scan_to(&mut self, end: usize) {
        // Further back, the text is kept only for the tracebacks that reach into it.
        let from = self.scanned.saturating_sub(MARGIN);
        let mut hits = self.rules.keywords.find(&self.block.text[from..]);
        (hits.iter_mut()).for_each(|hit| hit.span = from + hit.span.start..from + hit.span.end);
        let (signs, owned) = (self.rules.signs.len(), self.scanned..end);
        (self.clues).take_hits(&mut hits, signs, &self.block.text, owned.clone());
        hits.extend(prefix_hits(self.rules, &self.block, &owned));
        hits.sort_by_key(|hit| hit.span.start);
        if self.dropped == 0 && self.scanned == 0 && self.block.text.len() <= SHORT_TEXT_BYTES {
            hits.splice(0..0, opening_hits(self.rules, &self.block.text));
        }
        let block = std::mem::take(&mut self.block);
        let pass = Pass::new(Window::new(self.rules, &block), &hits);
        let is_deep = self.dropped > THOROUGH_BYTES && end < block.text.len();
        let index_of = |at| hits.partition_point(|hit| hit.span.start < at);
        let end = end.max(self.scanned);
        let mut owned = &hits[index_of(self.scanned)..index_of(end)];

        let mut counted_to = self.scanned;
        let matches = self.find_matches(&pass, owned, is_deep);
        if self.dropped == 0 && self.scanned == 0 {
            let first_error = matches
                .iter()
                .find(|found| found.error.is_some() && found.tone == Tone::Error);
            (self.counter).note_opening(&pass, first_error.map_or(end, |found| found.row as usize));
        }
        for mut found in matches {
            let at = (found.progress.bytes - self.dropped) as usize;
            let before;
            (before, owned) = owned.split_at(owned.partition_point(|hit| hit.span.start <= at));
            (self.counter).advance(&pass, counted_to..at, before, &mut self.counted);
            counted_to = at;
            found.progress = Progress {
                bytes: found.progress.bytes,
                ..self.counter.now
            };
            self.counter.note(&found);
            self.kept[found.sign].add(found);
        }
        (self.counter).advance(&pass, counted_to..end, owned, &mut self.counted);
        drop(pass);
        (self.block, self.scanned) = (block, end);
        self.rules.trim_caches();
    }

    /// The matches among these hits that may be kept, in the text's order.
    fn find_matches(&mut self, pass: &Pass, hits: &[Hit], is_deep: bool) -> Vec<Match> {
        let (rules, earlier) = (self.rules, &self.earlier);
        let mut by_sign: Vec<Vec<&Hit>> = vec![Vec::new(); rules.signs.len()];
        for hit in hits {
            by_sign[hit.sign].push(hit);
        }
        let mut candidates = Vec::new();
        let present = (by_sign.iter().enumerate()).filter(|(_, hits)| !hits.is_empty());
        for (sign, hits) in trimming_caches(rules, present) {
            match rules.signs[sign].owner {
                Owner::Progress => {}
                Owner::Boilerplate => {
                    self.counted[sign] |= hits.iter().any(|hit| pass.confirm(hit).is_some())
                }
                Owner::Wait => candidates
                    .extend((hits.iter()).filter_map(|hit| self.waits.read(hit, pass, &self.name))),
                // Each file of a job may be another node's.
                Owner::Location => candidates.extend(self.kept[sign].choose(hits, is_deep, pass)),
                owner if owner.only_describes() && earlier.have(rules, sign, 0) => {}
                _ => candidates.extend(self.kept[sign].choose(hits, is_deep, pass)),
            }
        }
        candidates.sort_by_key(|one| one.hit.span.start);
        thin_out(&mut candidates, |one| {
            earlier.have(rules, one.hit.sign, one.wording.family)
        });
        let matches = trimming_caches(rules, candidates.into_iter())
            .filter_map(|one| pass.matched(one, self.dropped, &self.name));
        let mut matches: Vec<Match> = matches.collect();
        matches.sort_by_key(|found| found.progress.bytes);
        matches
    }

    fn drop_scanned(&mut self) {
        let count = self.scanned.saturating_sub(LONGEST_TRACEBACK + MARGIN);
        self.block.drop_front(count);
        self.dropped += count as u64;
        self.scanned -= count;
    }

    fn into_log(mut self) -> Log {
        let kept = std::mem::take(&mut self.kept).into_iter();
        let mut matches: Vec<Match> = kept.flat_map(Kept::into_matches).collect();
        matches.sort_by_key(|found| found.progress.bytes);
        let is_repeat = |found: &Match| {
            self.earlier
                .have(self.rules, found.sign, found.wording.family)
        };
        thin_out(&mut matches, is_repeat);
        for found in matches.iter_mut().filter(|found| is_repeat(found)) {
            // The lines around a match are most of its size, and an earlier file shows the like.
            (found.quote.before, found.quote.after) = Default::default();
            found.passages.retain(|passage| !passage.is_context);
            found.passages.shrink_to_fit();
        }
        matches.shrink_to_fit();
        // A match that was moved forward may have overtaken some that were counted after it.
        let mut least = Progress::default();
        for found in &mut matches {
            least = found.progress.at_least(least);
            found.progress = least;
        }
        self.count_lines_after(&mut matches);
        let bytes = self.dropped + self.block.text.len() as u64;
        Log {
            matches,
            end: Progress {
                bytes,
                ..self.counter.now
            },
            counted: self.counted,
            waits: self.waits,
            clues: self.clues.finish(),
        }
    }

    fn count_lines_after(&self, matches: &mut [Match]) {
        let pass = Pass::new(Window::new(self.rules, &self.block), &[]);
        let mut lines = pass.window.lines_above(self.block.text.len()).peekable();
        let mut count = 0;
        for found in matches.iter_mut().rev() {
            let Some(at) = found.progress.bytes.checked_sub(self.dropped) else {
                break;
            };
            while let Some(line) =
                lines.next_if(|line| line.start as u64 > at && count < MANY_LINES)
            {
                let has_text = !pass.window.text(&line).trim_ascii().is_empty();
                count += u64::from(has_text && pass.is_from_the_program(&line));
            }
            found.lines_after = count;
        }
    }
}

/// For a loop in which each item may run another pattern.
fn trimming_caches<T>(rules: &Rules, items: impl Iterator<Item = T>) -> impl Iterator<Item = T> {
    (1..).zip(items).map(|(count, item)| {
        if count % ITEMS_BETWEEN_TRIMS == 0 {
            rules.trim_caches();
        }
        item
    })
}
