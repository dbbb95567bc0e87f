//! One block's hits, with what each of them needs to know about the others.

use std::ops::Range;
use std::sync::Arc;

use super::searches::Searches;
use super::window::Window;
use super::wording::Wording;
use super::{MANY_LINES, Match, Progress};
use crate::rules::format::{Place, Role};
use crate::rules::keywords::Hit;
use crate::rules::{Owner, Tone};

pub(super) struct Pass<'a> {
    pub window: Window<'a>,
    hits: &'a [Hit],
    searches: Searches,
    /// Where noise and boilerplate lie, in order and apart.
    quiet: Vec<Range<usize>>,
}

/// A hit that counts, before the work of quoting it.
pub(super) struct Candidate {
    pub hit: Hit,
    pub span: Range<usize>,
    tone: Tone,
    pub wording: Wording,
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

    pub fn owner(&self, hit: &Hit) -> Owner {
        self.window.rules.signs[hit.sign].owner
    }

    /// What the sign covers here, if its pattern and its `near` phrases agree with the keyword.
    pub fn confirm(&self, hit: &Hit) -> Option<Range<usize>> {
        let pattern = &self.window.sign(hit).pattern;
        // The phrases take longer to seek than a pattern to run, and far less than it takes to compile.
        if pattern.as_ref().is_some_and(|it| !it.is_compiled())
            && !self.window.near_phrases_agree(hit)
        {
            return None;
        }
        let span = match pattern {
            None => hit.span.clone(),
            Some(pattern) => (self.searches.match_across(pattern, &self.window, hit))
                .or_else(|| Some(self.window.match_after_head(hit)?.span))?,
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
    pub fn read(&self, hit: &Hit) -> Option<(Range<usize>, Tone)> {
        // A harmless line still tells the truth about the machine, and so does a path in source code.
        if self.owner(hit).only_describes() {
            return Some((self.confirm(hit)?, Tone::Plain));
        }
        // A harmless line does not take back a person's word, beside it, that they got an error.
        let sign = self.window.sign(hit);
        let is_complaint = self.window.is_words(hit) && sign.role == Role::Fatal && !sign.at_start;
        if self.is_quiet(hit) && !is_complaint {
            return None;
        }
        match self.confirm(hit) {
            Some(span) => Some((span, self.counting_tone(hit)?)),
            None => Some((self.resemblance(hit)?, Tone::Warning)),
        }
    }

    /// What the sign would cover if the title were an exception's message. That counts for as much as a warning.
    pub fn resemblance(&self, hit: &Hit) -> Option<Range<usize>> {
        let span = self.window.match_in_title(hit)?.span;
        self.window.near_phrases_agree(hit).then_some(span)
    }

    fn counting_tone(&self, hit: &Hit) -> Option<Tone> {
        match (self.window.tone(hit), self.owner(hit)) {
            // A person may say that the next log is of another run, and not that a run ended well.
            (tone @ (Tone::Sentence | Tone::Mention), Owner::Start) => Some(tone),
            (Tone::Sentence, Owner::Finish) => None,
            (Tone::Error | Tone::Warning, _) if self.window.is_words(hit) => None,
            (Tone::Source, Owner::Cause(_) | Owner::Symptom(_))
                if self.window.is_last_raise(&self.window.line(hit)) =>
            {
                Some(Tone::Error)
            }
            (Tone::Source | Tone::Mention, _) | (Tone::Warning, Owner::Error) => None,
            (tone, _) => Some(tone),
        }
    }

    /// Whether the line is neither a person's nor that of a program around the one that ran.
    pub fn is_from_the_program(&self, line: &Range<usize>) -> bool {
        let (layout, text) = (&self.window.rules.layout, self.window.text(line));
        !layout.other_programs.is_in(text) && !layout.sentence_heads.is_in(text)
    }

    /// The hit at the place where its sign matches.
    pub fn locate(&self, hit: &Hit) -> Option<Hit> {
        let sign = self.window.sign(hit);
        // These keywords are everyday words, so the line is tried before the pattern.
        let needs_a_person = self.window.is_words(hit) && sign.role != Role::Fatal;
        match sign.place {
            // This match stays where it is, and its pattern is cheaper to try than the lines below.
            Some(Place::CutOff) if self.confirm(hit).is_none() => None,
            Some(place) => self.window.place_below(hit, place),
            None if needs_a_person && !self.window.is_a_persons_line(hit) => None,
            None => Some(hit.clone()),
        }
    }

    pub fn wording(&self, hit: &Hit) -> Wording {
        let line = self.window.line(hit);
        Wording::of(self.window.text(&line), hit.span.start - line.start)
    }

    pub fn candidate(&self, hit: &Hit, wording: Wording) -> Option<Candidate> {
        let ((span, tone), hit) = (self.read(hit)?, hit.clone());
        Some(Candidate {
            hit,
            span,
            tone,
            wording,
        })
    }

    /// Its progress has only the bytes. `dropped` bytes came before the block.
    pub fn matched(&self, candidate: Candidate, dropped: u64, file: &str) -> Option<Match> {
        let Candidate {
            hit,
            span,
            mut tone,
            wording,
        } = candidate;
        let (captures, moved) = self.window.captures(&hit, &span);
        if let Some(moved) = &moved {
            tone = self
                .counting_tone(moved)
                .filter(|_| !self.is_quiet(moved))?;
        }
        let hit = moved.as_ref().unwrap_or(&hit);
        let (line, owner) = (self.window.line(hit), self.owner(hit));
        let is_error = matches!(owner, Owner::Cause(_) | Owner::Symptom(_) | Owner::Error);
        let traceback = is_error.then(|| self.window.traceback_of(&line));
        let frames = traceback.iter().flat_map(|traceback| traceback.deciding());
        Some(Match {
            sign: hit.sign,
            progress: Progress {
                bytes: dropped + hit.span.start as u64,
                ..Progress::default()
            },
            row: dropped + line.start as u64,
            lines_after: MANY_LINES,
            tone,
            wording,
            is_claimed: owner == Owner::Error && self.is_claimed(&line),
            captures,
            quote: self.window.quote(file, hit),
            passages: self.window.passages(hit, &span, frames, self.hits, dropped),
            error: traceback.map(|lines| Arc::new(self.window.error_block(&line, &lines))),
        })
    }

    fn is_claimed(&self, line: &Range<usize>) -> bool {
        let first = self.hits.partition_point(|hit| hit.span.start < line.start);
        let mut on_line = self.hits[first..]
            .iter()
            .take_while(|hit| hit.span.start < line.end);
        on_line.any(|hit| {
            matches!(self.owner(hit), Owner::Cause(_) | Owner::Symptom(_))
                && !self.window.is_words(hit)
                && self.window.sign(hit).place.is_none()
                && !(matches!(self.owner(hit), Owner::Cause(_)) && self.window.sign(hit).weak)
                && self.read(hit).is_some()
        })
    }
}
