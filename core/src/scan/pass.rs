//! One block's hits, with what each of them needs to know about the others.

use std::ops::Range;

use super::searches::Searches;
use super::window::Window;
use super::{Clock, ENOUGH_STEPS, MANY_LINES, Match};
use crate::rules::format::Stage;
use crate::rules::keywords::Hit;
use crate::rules::{Owner, Tone};

pub(super) struct Pass<'a> {
    window: Window<'a>,
    hits: &'a [Hit],
    searches: Searches,
    /// Where noise and boilerplate lie, in order and apart.
    quiet: Vec<Range<usize>>,
}

impl<'a> Pass<'a> {
    pub fn new(window: Window<'a>, hits: &'a [Hit]) -> Self {
        let mut pass = Self {
            window,
            hits,
            searches: Searches::default(),
            quiet: Vec::new(),
        };
        let quiet_span = |hit| match pass.owner(hit) {
            Owner::Noise => Some(pass.window.lines(&pass.confirm(hit)?)),
            Owner::Boilerplate => pass.confirm(hit),
            _ => None,
        };
        let mut spans: Vec<Range<usize>> = hits.iter().filter_map(quiet_span).collect();
        spans.sort_by_key(|span| span.start);
        for span in spans {
            match pass.quiet.last_mut() {
                Some(last) if span.start <= last.end => last.end = last.end.max(span.end),
                _ => pass.quiet.push(span),
            }
        }
        pass
    }

    fn owner(&self, hit: &Hit) -> Owner {
        self.window.rules.signs[hit.sign].owner
    }

    /// What the sign covers here, if its pattern and its `near` phrases agree with the keyword.
    pub fn confirm(&self, hit: &Hit) -> Option<Range<usize>> {
        let span = match &self.window.sign(hit).pattern {
            None => hit.span.clone(),
            Some(pattern) => self.searches.match_across(pattern, &self.window, hit)?,
        };
        self.window.near_phrases_agree(hit).then_some(span)
    }

    fn is_quiet(&self, hit: &Hit) -> bool {
        let next = self
            .quiet
            .partition_point(|span| span.end <= hit.span.start);
        self.quiet
            .get(next)
            .is_some_and(|span| span.start <= hit.span.start)
    }

    /// The sign's span and its line's tone, unless the hit does not count.
    fn read(&self, hit: &Hit) -> Option<(Range<usize>, Tone)> {
        let owner = self.owner(hit);
        // A harmless line still tells the truth about the machine, and so does a path in source code.
        if matches!(owner, Owner::Fact | Owner::Context | Owner::Noise) {
            return Some((self.confirm(hit)?, Tone::Plain));
        }
        if self.is_quiet(hit) {
            return None;
        }
        Some((self.confirm(hit)?, self.counting_tone(hit)?))
    }

    fn counting_tone(&self, hit: &Hit) -> Option<Tone> {
        match (self.window.tone(hit), self.owner(hit)) {
            (Tone::Source, _) | (Tone::Warning, Owner::Error) => None,
            (tone, _) => Some(tone),
        }
    }

    /// Its clock has only the bytes. `dropped` bytes came before the block.
    pub fn matched(&self, hit: &Hit, dropped: u64, file: &str) -> Option<Match> {
        let (span, mut tone) = self.read(hit)?;
        let (captures, moved) = self.window.captures(hit, &span);
        if let Some(moved) = &moved {
            tone = self
                .counting_tone(moved)
                .filter(|_| !self.is_quiet(moved))?;
        }
        let hit = moved.as_ref().unwrap_or(hit);
        let line = self.window.line(hit);
        Some(Match {
            sign: hit.sign,
            clock: Clock {
                bytes: dropped + hit.span.start as u64,
                ..Clock::default()
            },
            row: dropped + line.start as u64,
            lines_after: MANY_LINES,
            tone,
            is_claimed: self.owner(hit) == Owner::Error && self.is_claimed(&line),
            captures,
            quote: self.window.quote(file, hit),
            passages: self.window.passages(hit, &span, self.hits, dropped),
        })
    }

    fn is_claimed(&self, line: &Range<usize>) -> bool {
        let first = self.hits.partition_point(|hit| hit.span.start < line.start);
        let mut on_line = self.hits[first..]
            .iter()
            .take_while(|hit| hit.span.start < line.end);
        on_line.any(|hit| {
            matches!(self.owner(hit), Owner::Cause(_) | Owner::Symptom(_))
                && self.read(hit).is_some()
        })
    }

    /// Counts the steps, finishes and starts among the hits between two matches.
    pub fn advance(&self, clock: &mut Clock, hits: &[Hit], counted: &mut [bool]) {
        let (before, mut counted_line_end) = (*clock, 0);
        for hit in hits {
            let (count, was) = match (self.owner(hit), self.window.sign(hit).stage) {
                (Owner::Progress, _) => {
                    let is_needed = clock.steps - before.steps < ENOUGH_STEPS
                        && hit.span.start >= counted_line_end;
                    if is_needed && self.confirm(hit).is_some() {
                        clock.steps += 1;
                        counted_line_end = self.window.line(hit).end;
                        counted[hit.sign] = true;
                    }
                    continue;
                }
                (Owner::Start, _) => (&mut clock.starts, before.starts),
                (Owner::Finish, Stage::Build) => {
                    (&mut clock.finished_builds, before.finished_builds)
                }
                (Owner::Finish, _) => (&mut clock.finished_runs, before.finished_runs),
                _ => continue,
            };
            if *count == was && self.read(hit).is_some() {
                *count += 1;
            }
        }
    }
}
