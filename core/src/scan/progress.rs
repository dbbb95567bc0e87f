//! Counts what a program did between one error and the next.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hasher};
use std::ops::Range;

use super::Match;
use super::pass::Pass;
use crate::rules::format::Stage;
use crate::rules::keywords::Hit;
use crate::rules::{Owner, Tone};

/// No judgement depends on a larger count of steps or of routine lines.
pub(crate) const ENOUGH_STEPS: u64 = 12;
/// How many lines below an error are tried as routine ones.
const LINES_TRIED: usize = 2000;
const OPENING_LINES: usize = 3;
/// A shorter line may be printed at any time.
const OPENING_LETTERS: usize = 12;
/// Only this much of a line decides whether it repeats another.
const COMPARED_BYTES: usize = 120;

/// How far a log has come. Two values tell what happened between two errors.
/// Between one match and the next, counting stops at `ENOUGH_STEPS`, and at one start or finish of each kind.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Progress {
    pub bytes: u64,
    /// Lines that a progress marker knows.
    pub steps: u64,
    /// A logger's ordinary records, and lines that repeat one another with new numbers.
    pub routine_lines: u64,
    pub finished_builds: u64,
    /// Those that the working program itself reported.
    pub finished_runs: u64,
    /// Those that a script, a launcher or a scheduler may have reported.
    pub said_finished: u64,
    pub starts: u64,
    /// Lines below an error that are like those with which the text began.
    pub reopenings: u64,
}

impl Progress {
    pub(super) fn at_least(self, other: Self) -> Self {
        Self {
            bytes: self.bytes,
            steps: self.steps.max(other.steps),
            routine_lines: self.routine_lines.max(other.routine_lines),
            finished_builds: self.finished_builds.max(other.finished_builds),
            finished_runs: self.finished_runs.max(other.finished_runs),
            said_finished: self.said_finished.max(other.said_finished),
            starts: self.starts.max(other.starts),
            reopenings: self.reopenings.max(other.reopenings),
        }
    }

    /// What happened between an earlier point and this one.
    pub fn since(self, earlier: Self) -> Self {
        Self {
            bytes: self.bytes.saturating_sub(earlier.bytes),
            steps: self.steps.saturating_sub(earlier.steps),
            routine_lines: self.routine_lines.saturating_sub(earlier.routine_lines),
            finished_builds: self.finished_builds.saturating_sub(earlier.finished_builds),
            finished_runs: self.finished_runs.saturating_sub(earlier.finished_runs),
            said_finished: self.said_finished.saturating_sub(earlier.said_finished),
            starts: self.starts.saturating_sub(earlier.starts),
            reopenings: self.reopenings.saturating_sub(earlier.reopenings),
        }
    }

    /// The finishes of every kind.
    pub fn finishes(self) -> u64 {
        self.finished_builds + self.finished_runs + self.said_finished
    }
}

#[derive(Default)]
pub(super) struct Counter {
    pub now: Progress,
    /// The letters of the text's first lines, hashed.
    opening: Vec<u64>,
    /// Since the last error.
    routine: Option<Routine>,
    /// If the last error was a traceback: whether its lines carry a rank.
    traceback_has_rank: Option<bool>,
}

#[derive(Default)]
struct Routine {
    tried: usize,
    counted: u64,
    /// By the hash of a line's letters, that of the last such line's digits.
    lines: HashMap<u64, u64>,
}

impl Counter {
    /// Takes the first block. Its lines before the first error are those of a program that starts.
    pub fn note_opening(&mut self, pass: &Pass, first_error: usize) {
        let text = &pass.window.block.text[..first_error];
        let lines = text
            .split_inclusive(|&byte| byte == b'\n')
            .filter_map(|line| line.strip_suffix(b"\n"));
        let layout = &pass.window.rules.layout;
        let before_traceback = lines
            .take_while(|line| !layout.traceback_heads.is_in(line) && !layout.frames.is_in(line));
        let starts = before_traceback
            .take(OPENING_LINES)
            .map(|line| &line[..line.len().min(COMPARED_BYTES)]);
        let wordy = starts.filter(|line| {
            line.iter()
                .filter(|byte| byte.is_ascii_alphabetic())
                .count()
                >= OPENING_LETTERS
        });
        self.opening = wordy
            .map(|line| hash(line, u8::is_ascii_alphabetic))
            .collect();
    }

    pub fn note(&mut self, found: &Match) {
        if let Some(error) = &found.error {
            self.routine = Some(Routine::default());
            self.traceback_has_rank = error.traceback.as_ref().map(|_| error.rank.is_some());
        }
    }

    /// Counts the markers among `hits`, and the routine lines that start in `range`.
    pub fn advance(
        &mut self,
        pass: &Pass,
        range: Range<usize>,
        hits: &[Hit],
        counted: &mut [bool],
    ) {
        self.count_routine_lines(pass, range);
        let (before, now, mut counted_line_end) = (self.now, &mut self.now, 0);
        // Only PyTorch's hook for uncaught exceptions puts a rank before a traceback alone.
        let is_own = |hit: &Hit| {
            (self.traceback_has_rank)
                .is_none_or(|has| has == pass.window.rank_at(hit.span.start).is_some())
        };
        for hit in hits {
            let (owner, sign) = (pass.owner(hit), pass.window.sign(hit));
            let (count, was) = match (owner, sign.stage) {
                (Owner::Progress, _) => {
                    let is_needed = now.steps - before.steps < ENOUGH_STEPS
                        && hit.span.start >= counted_line_end;
                    if is_needed && pass.confirm(hit).is_some() {
                        let line = pass.window.line(hit);
                        now.steps += u64::from(is_own(hit) && pass.is_from_the_program(&line));
                        counted_line_end = line.end;
                        counted[hit.sign] = true;
                    }
                    continue;
                }
                (Owner::Start, Stage::Build) => continue,
                (Owner::Start, _) => (&mut now.starts, before.starts),
                (Owner::Finish, Stage::Build) => (&mut now.finished_builds, before.finished_builds),
                (Owner::Finish, _) if sign.weak => (&mut now.said_finished, before.said_finished),
                (Owner::Finish, _) => (&mut now.finished_runs, before.finished_runs),
                _ => continue,
            };
            if *count == was && pass.read(hit).is_some() {
                *count += 1;
            }
        }
    }

    fn count_routine_lines(&mut self, pass: &Pass, range: Range<usize>) {
        let Some(routine) = &mut self.routine else {
            return;
        };
        let lines = pass.window.lines_below(range.start.saturating_sub(1));
        for line in lines.take_while(|line| line.end < range.end) {
            if routine.tried == LINES_TRIED || routine.counted == ENOUGH_STEPS {
                self.routine = None;
                return;
            }
            routine.tried += 1;
            let start = line.start..line.end.min(line.start + COMPARED_BYTES);
            let (layout, text) = (&pass.window.rules.layout, pass.window.text(&start));
            self.now.reopenings +=
                u64::from(self.opening.contains(&hash(text, u8::is_ascii_alphabetic)));
            if (routine.repeats(text) || layout.routine_records.is_in(text))
                && layout.tone(text) == Tone::Plain
                && pass.is_from_the_program(&line)
            {
                routine.counted += 1;
                self.now.routine_lines += 1;
            }
        }
    }
}

impl Routine {
    /// Whether the line has words, and differs from an earlier one in its numbers alone.
    fn repeats(&mut self, line: &[u8]) -> bool {
        let is_word = |word: &&[u8]| word.first().is_some_and(u8::is_ascii_alphabetic);
        if !line
            .split(u8::is_ascii_whitespace)
            .any(|word| is_word(&word))
        {
            return false;
        }
        let digits = hash(line, u8::is_ascii_digit);
        let earlier = self
            .lines
            .insert(hash(line, u8::is_ascii_alphabetic), digits);
        earlier.is_some_and(|earlier| earlier != digits)
    }
}

fn hash(line: &[u8], counts: impl Fn(&u8) -> bool) -> u64 {
    let (mut kept, mut length) = ([0; COMPARED_BYTES], 0);
    for (place, byte) in kept.iter_mut().zip(line.iter().filter(|byte| counts(byte))) {
        (*place, length) = (*byte, length + 1);
    }
    let mut hasher = DefaultHasher::new();
    hasher.write(&kept[..length]);
    hasher.finish()
}
