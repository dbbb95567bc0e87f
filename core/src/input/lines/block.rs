//! A stretch of text that remembers the user's line numbers while its lines are cut and joined.

use std::ops::Range;

#[derive(Default)]
pub(crate) struct Block {
    pub text: Vec<u8>,
    /// Where each of the user's lines starts in `text`, in order.
    marks: Vec<Mark>,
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
        Self { text, marks }
    }

    /// Each line, without its line feed.
    pub(super) fn lines(&self) -> impl Iterator<Item = Range<usize>> {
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

    /// Replaces each line by what `write` makes of it.
    pub(super) fn rewrite(&self, mut write: impl FnMut(&[u8], &mut Vec<u8>)) -> Self {
        self.rebuild(|line, out| {
            write(&self.text[line.clone()], out);
            line.end < self.text.len()
        })
    }

    /// Like `rewrite`, but `write` also says whether a line feed follows.
    pub(super) fn rebuild(
        &self,
        mut write: impl FnMut(Range<usize>, &mut Vec<u8>) -> bool,
    ) -> Self {
        let mut text = Vec::with_capacity(self.text.len());
        let mut marks = Vec::with_capacity(self.marks.len());
        let mut old_marks = self.marks.iter().peekable();
        for line in self.lines() {
            let start = text.len();
            let ends_line = write(line.clone(), &mut text);
            while let Some(mark) = old_marks.next_if(|mark| mark.at <= line.end) {
                // Most edits remove a prefix, so a mark keeps its distance from the line's end.
                let from_end = text.len().saturating_sub(line.end - mark.at).max(start);
                let at = if mark.at <= line.start {
                    start
                } else {
                    from_end
                };
                marks.push(Mark { at, ..*mark });
            }
            if ends_line {
                text.push(b'\n');
            }
        }
        Self { text, marks }
    }

    pub fn append(&mut self, next: &Block) {
        let shift = self.text.len();
        self.marks.extend(next.marks.iter().map(|mark| Mark {
            at: mark.at + shift,
            ..*mark
        }));
        self.text.extend_from_slice(&next.text);
    }

    pub fn drop_front(&mut self, count: usize) {
        self.text.drain(..count);
        let passed = self.marks.partition_point(|mark| mark.at <= count);
        self.marks.drain(..passed.saturating_sub(1));
        for mark in &mut self.marks {
            mark.at = mark.at.saturating_sub(count);
        }
    }
}
