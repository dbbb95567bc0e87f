//! A stretch of text that remembers the user's line numbers while its lines are cut and joined,
//! and the prefixes that were cut from them.

use std::ops::Range;

#[derive(Default)]
pub(crate) struct Block {
    pub text: Vec<u8>,
    /// Where each of the user's lines starts in `text`, in order.
    marks: Vec<Mark>,
    /// Where in `text` a prefix was cut, in order.
    cuts: Vec<Cut>,
    /// The bytes of all those prefixes.
    prefixes: Vec<u8>,
}

#[derive(Clone)]
struct Cut {
    at: usize,
    prefix: Range<usize>,
}

#[derive(Clone, Copy)]
struct Mark {
    at: usize,
    line: u64,
}

impl Block {
    pub(super) fn numbered(text: Vec<u8>, next_line: &mut u64) -> Self {
        let mut marks = vec![Mark {
            at: 0,
            line: *next_line,
        }];
        for end in memchr::memchr_iter(b'\n', &text) {
            *next_line += 1;
            marks.push(Mark {
                at: end + 1,
                line: *next_line,
            });
        }
        Self {
            text,
            marks,
            ..Self::default()
        }
    }

    /// Each line, without its line feed.
    pub fn lines(&self) -> impl Iterator<Item = Range<usize>> {
        let unfinished = self.text.last().is_some_and(|&byte| byte != b'\n');
        let ends = memchr::memchr_iter(b'\n', &self.text);
        let ends = ends.chain(unfinished.then_some(self.text.len()));
        ends.scan(0, |start, end| Some(std::mem::replace(start, end + 1)..end))
    }

    /// The user's number for the line at this offset.
    pub fn line_number(&self, at: usize) -> u64 {
        let index = self.marks.partition_point(|mark| mark.at <= at);
        self.marks.get(index.wrapping_sub(1)).map_or(1, |m| m.line)
    }

    /// What was cut from the start of the line at this offset, such as `node07: [rank3]: `.
    /// Where one of the user's lines became several, those without a prefix share the one before.
    pub fn prefix(&self, at: usize) -> &[u8] {
        let cut = self.cut_for(at).map(|index| &self.cuts[index]);
        cut.map_or(&[], |cut| &self.prefixes[cut.prefix.clone()])
    }

    /// Each prefix, after the offset at which it was cut.
    pub fn cut_prefixes(&self) -> impl Iterator<Item = (usize, &[u8])> {
        (self.cuts.iter()).map(|cut| (cut.at, &self.prefixes[cut.prefix.clone()]))
    }

    fn cut_for(&self, at: usize) -> Option<usize> {
        let index = (self.cuts.partition_point(|cut| cut.at <= at)).checked_sub(1)?;
        let start = self.cuts[index].at;
        let is_same_line = memchr::memchr(b'\n', self.text.get(start..at)?).is_none()
            || self.line_number(start) == self.line_number(at);
        is_same_line.then_some(index)
    }

    /// Adds `line` without its prefix. `bare` is the end of `line` that is left.
    pub(super) fn push_cut(&mut self, line: &[u8], bare: &[u8]) {
        if bare.len() < line.len() {
            let start = self.prefixes.len();
            (self.prefixes).extend_from_slice(&line[..line.len() - bare.len()]);
            let at = self.text.len();
            // The prefixes outside and inside a JSON wrapper belong together.
            let outer = (self.cuts).pop_if(|cut| cut.at == at && cut.prefix.end == start);
            let prefix = outer.map_or(start, |cut| cut.prefix.start)..self.prefixes.len();
            self.cuts.push(Cut { at, prefix });
        }
        self.text.extend_from_slice(bare);
    }

    /// Replaces each line by what `write` adds to the new block for it.
    pub(super) fn rewrite(&self, mut write: impl FnMut(&[u8], &mut Self)) -> Self {
        self.rebuild(|line, out| {
            write(&self.text[line.clone()], out);
            line.end < self.text.len()
        })
    }

    /// Like `rewrite`, but `write` also says whether a line feed follows.
    pub(super) fn rebuild(&self, mut write: impl FnMut(Range<usize>, &mut Self) -> bool) -> Self {
        let mut new = Self {
            text: Vec::with_capacity(self.text.len()),
            marks: Vec::with_capacity(self.marks.len()),
            cuts: Vec::with_capacity(self.cuts.len()),
            prefixes: self.prefixes.clone(),
        };
        let mut old_marks = self.marks.iter().peekable();
        let mut old_cuts = self.cuts.iter().peekable();
        for line in self.lines() {
            let start = new.text.len();
            let ends_line = write(line.clone(), &mut new);
            let end = new.text.len();
            // Most edits remove a prefix, so a place keeps its distance from the line's end.
            let moved = |at: usize| match at <= line.start {
                true => start,
                false => end.saturating_sub(line.end - at).max(start),
            };
            while let Some(mark) = old_marks.next_if(|mark| mark.at <= line.end) {
                let at = moved(mark.at);
                new.marks.push(Mark { at, ..*mark });
            }
            while let Some(cut) = old_cuts.next_if(|cut| cut.at <= line.end) {
                let (at, prefix) = (moved(cut.at), cut.prefix.clone());
                new.cuts.push(Cut { at, prefix });
            }
            if ends_line {
                new.text.push(b'\n');
            }
        }
        if !self.cuts.is_empty() {
            new.cuts.sort_by_key(|cut| cut.at);
        }
        new
    }

    pub fn append(&mut self, next: &Block) {
        let (shift, prefix_shift) = (self.text.len(), self.prefixes.len());
        self.marks.extend(next.marks.iter().map(|mark| Mark {
            at: mark.at + shift,
            ..*mark
        }));
        self.cuts.extend(next.cuts.iter().map(|cut| Cut {
            at: cut.at + shift,
            prefix: cut.prefix.start + prefix_shift..cut.prefix.end + prefix_shift,
        }));
        self.text.extend_from_slice(&next.text);
        self.prefixes.extend_from_slice(&next.prefixes);
    }

    pub fn drop_front(&mut self, count: usize) {
        let first_after = || self.cuts.partition_point(|cut| cut.at <= count);
        let passed = self.cut_for(count).unwrap_or_else(first_after);
        self.cuts.drain(..passed);
        let first_used = self.cuts.iter().map(|cut| cut.prefix.start).min();
        let unused = first_used.unwrap_or(self.prefixes.len());
        self.prefixes.drain(..unused);
        for cut in &mut self.cuts {
            cut.at = cut.at.saturating_sub(count);
            cut.prefix = cut.prefix.start - unused..cut.prefix.end - unused;
        }

        self.text.drain(..count);
        let passed = self.marks.partition_point(|mark| mark.at <= count);
        self.marks.drain(..passed.saturating_sub(1));
        for mark in &mut self.marks {
            mark.at = mark.at.saturating_sub(count);
        }
    }
}
