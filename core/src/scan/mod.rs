//! Text in, a bounded list of matches out.

mod kept;
mod pass;
mod passage;
mod searches;
mod window;

pub(crate) use passage::Passage;

use crate::input::lines::{Block, Cleaner};
use crate::model::diagnosis::Quote;
use crate::rules::keywords::Hit;
use crate::rules::{Owner, Rules, Tone};
use kept::Kept;
use pass::Pass;
use window::Window;

/// The text kept on both sides of what is being scanned, so that no window is cut short.
const MARGIN: usize = window::NEAR_BEFORE + window::NEAR_AFTER;
/// Past this much of a log, each block gives fewer of a sign's repeats.
const THOROUGH_BYTES: u64 = 2 << 20;
/// One block of many different errors can fill the patterns' caches with 20 MB.
const SIGNS_BETWEEN_TRIMS: usize = 32;
/// Stands for any count of lines that is too far from the end to have been taken.
const MANY_LINES: u64 = 1000;

/// No judgement depends on a larger count of steps.
pub(crate) const ENOUGH_STEPS: u64 = 12;

/// What is left of one text after the scan.
pub(crate) struct Log {
    /// In the text's order.
    pub matches: Vec<Match>,
    pub end: Clock,
    /// By sign: whether a marker that leaves no match was found.
    pub counted: Vec<bool>,
}

pub(crate) struct Match {
    /// An index into `Rules::signs`.
    pub sign: usize,
    pub clock: Clock,
    /// Where its line starts. Matches with the same row are on one line.
    pub row: u64,
    pub lines_after: u64,
    pub tone: Tone,
    /// For a general error: a cause or a symptom matches on its line too.
    pub is_claimed: bool,
    pub captures: Vec<(String, String)>,
    pub quote: Quote,
    pub passages: Vec<Passage>,
}

/// How far a log has come. Two readings tell what happened between two errors.
/// Between one match and the next, counting stops at `ENOUGH_STEPS`, and at one of the others.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Clock {
    pub bytes: u64,
    pub steps: u64,
    pub finished_builds: u64,
    pub finished_runs: u64,
    pub starts: u64,
}

pub(crate) fn scan_text(rules: &Rules, name: &str, text: &str) -> Log {
    let mut scanner = Scanner::new(rules, name);
    scanner.feed(text);
    scanner.finish()
}

pub(crate) struct Scanner<'r> {
    cleaner: Cleaner<'r>,
    matcher: Matcher<'r>,
}

impl<'r> Scanner<'r> {
    pub fn new(rules: &'r Rules, name: &str) -> Self {
        let matcher = Matcher {
            rules,
            name: crate::model::printable(name),
            block: Block::default(),
            dropped: 0,
            scanned: 0,
            clock: Clock::default(),
            kept: rules
                .signs
                .iter()
                .map(|sign| Kept::new(sign.owner))
                .collect(),
            counted: vec![false; rules.signs.len()],
        };
        let cleaner = Cleaner::new(&rules.layout);
        Self { cleaner, matcher }
    }

    pub fn feed(&mut self, text: &str) {
        let matcher = &mut self.matcher;
        self.cleaner.feed(text, |block| {
            matcher.block.append(&block);
            matcher.scan_to(matcher.block.text.len().saturating_sub(MARGIN));
            matcher.drop_scanned();
        });
    }

    pub fn finish(self) -> Log {
        let mut matcher = self.matcher;
        matcher.block.append(&self.cleaner.finish());
        matcher.scan_to(matcher.block.text.len());
        matcher.into_log()
    }
}

struct Matcher<'r> {
    rules: &'r Rules,
    name: String,
    block: Block,
    /// The bytes that came before `block`.
    dropped: u64,
    /// How much of `block` has been scanned.
    scanned: usize,
    clock: Clock,
    /// By sign.
    kept: Vec<Kept>,
    counted: Vec<bool>,
}

impl Matcher<'_> {
    fn scan_to(&mut self, end: usize) {
        let hits = self.rules.keywords.find(&self.block.text);
        let pass = Pass::new(Window::new(self.rules, &self.block), &hits);
        let is_last = end == self.block.text.len();
        let is_deep = self.dropped > THOROUGH_BYTES && !is_last;
        let index_of = |at| hits.partition_point(|hit| hit.span.start < at);
        let end = end.max(self.scanned);
        let owned = &hits[index_of(self.scanned)..index_of(end)];

        let mut by_sign: Vec<Vec<&Hit>> = vec![Vec::new(); self.rules.signs.len()];
        for hit in owned {
            by_sign[hit.sign].push(hit);
        }
        let mut fresh = Vec::new();
        let present = (by_sign.iter().enumerate()).filter(|(_, hits)| !hits.is_empty());
        for (count, (sign, hits)) in (1..).zip(present) {
            if count % SIGNS_BETWEEN_TRIMS == 0 {
                self.rules.trim_caches();
            }
            match self.rules.signs[sign].owner {
                Owner::Progress => {}
                Owner::Boilerplate => {
                    self.counted[sign] |= hits.iter().any(|hit| pass.confirm(hit).is_some());
                }
                _ => {
                    fresh.extend(self.kept[sign].choose(hits, is_deep, |hit| {
                        pass.matched(hit, self.dropped, &self.name)
                    }));
                }
            }
        }
        fresh.sort_by_key(|found| found.clock.bytes);

        let mut markers = owned;
        for mut found in fresh {
            let is_before = |hit: &Hit| self.dropped + hit.span.start as u64 <= found.clock.bytes;
            let before;
            (before, markers) = markers.split_at(markers.partition_point(is_before));
            pass.advance(&mut self.clock, before, &mut self.counted);
            found.clock = Clock {
                bytes: found.clock.bytes,
                ..self.clock
            };
            self.kept[found.sign].add(found);
        }
        pass.advance(&mut self.clock, markers, &mut self.counted);
        self.scanned = end;
        self.rules.trim_caches();
    }

    fn drop_scanned(&mut self) {
        let count = self.scanned.saturating_sub(MARGIN);
        self.block.drop_front(count);
        self.dropped += count as u64;
        self.scanned -= count;
    }

    fn into_log(self) -> Log {
        let kept = self.kept.into_iter();
        let mut matches: Vec<Match> = kept.flat_map(Kept::into_matches).collect();
        matches.sort_by_key(|found| found.clock.bytes);
        // A match that `at` moved forward may have overtaken some that were counted after it.
        let mut steps = 0;
        for found in &mut matches {
            steps = found.clock.steps.max(steps);
            found.clock.steps = steps;
        }
        let text = &self.block.text;
        let (mut lines_after, mut counted_from) = (0, text.len());
        for found in matches.iter_mut().rev() {
            let Some(at) = found.clock.bytes.checked_sub(self.dropped) else {
                break;
            };
            let at = at as usize;
            let line_end = memchr::memchr(b'\n', &text[at..]).map_or(text.len(), |end| at + end);
            let lines = text[line_end.min(counted_from)..counted_from].split(|&byte| byte == b'\n');
            lines_after += lines.filter(|line| !line.trim_ascii().is_empty()).count() as u64;
            counted_from = counted_from.min(line_end);
            found.lines_after = lines_after;
        }
        let bytes = self.dropped + text.len() as u64;
        Log {
            matches,
            end: Clock {
                bytes,
                ..self.clock
            },
            counted: self.counted,
        }
    }
}
