//! Reads the lines around an error as a traceback. `rules/markers/error-blocks.toml` says what they look like.

use std::ops::Range;

use super::error_block::{ErrorBlock, Frame, Traceback};
use super::window::{Window, shorten};
use crate::rules::format::Place;
use crate::rules::keywords::Hit;
use crate::rules::marker_format::Form;

/// How far above its exception a traceback may start.
pub(super) const LONGEST_TRACEBACK: usize = 32 << 10;
/// Notebooks and Rich quote this many lines for a frame, with its locals.
const LINES_PER_FRAME: usize = 40;
/// Lines at the margin between two frames: a source line that lost its indentation, or another process's output.
const STRAY_LINES: usize = 3;
/// Lines of a message that has several, and those between a message and the frames below it.
const MESSAGE_LINES: usize = 6;
/// A shorter message is found in other lines by chance.
const SHORTEST_MESSAGE: usize = 12;
const INNERMOST_FRAMES: usize = 8;
const PART_BYTES: usize = 400;

/// A frame's line, and the lines below it.
struct FrameLines {
    line: Range<usize>,
    below: Vec<Range<usize>>,
}

/// The frames above an exception, innermost first, and the line that opens them.
#[derive(Default)]
pub(super) struct TracebackLines {
    frames: Vec<FrameLines>,
    head: Option<Range<usize>>,
    /// Without frames, the line above the exception.
    line_above: Option<Range<usize>>,
    /// The line below that chains another exception to this one.
    chain: Option<Range<usize>>,
}

impl TracebackLines {
    /// The lines that `Traceback` is made from, apart from the frames in its middle.
    pub fn deciding(&self) -> impl Iterator<Item = Range<usize>> {
        let whole =
            |frame: &FrameLines| frame.line.start..frame.below.first().unwrap_or(&frame.line).end;
        let ends = [
            self.frames.first().map(whole),
            self.frames.last().map(whole),
        ];
        let others = [&self.head, &self.line_above, &self.chain].map(Clone::clone);
        ends.into_iter().chain(others).flatten()
    }
}

fn is_at_margin(line: &[u8]) -> bool {
    line.first().is_some_and(u8::is_ascii_alphabetic)
}

impl Window<'_> {
    fn is_frame(&self, line: &Range<usize>) -> bool {
        self.rules.layout.frames.is_in(self.text(line))
    }

    fn is_exception(&self, line: &Range<usize>) -> bool {
        self.rules.layout.exceptions.is_in(self.text(line))
    }

    pub fn rank_at(&self, at: usize) -> Option<&[u8]> {
        let prefix = Some(self.block.prefix(at)).filter(|prefix| !prefix.is_empty())?;
        self.rules.layout.ranks.group("rank", prefix)
    }

    /// Ranks write into one another's tracebacks, and only their prefixes tell them apart.
    fn is_of_rank(&self, line: &Range<usize>, rank: Option<&[u8]>, prefix: &[u8]) -> bool {
        rank.is_none()
            || self.block.prefix(line.start) == prefix
            || self.rank_at(line.start) == rank
    }

    /// From a keyword in a traceback's last frame, the wanted place below it. Other frames lead nowhere.
    pub fn place_below(&self, hit: &Hit, place: Place) -> Option<Hit> {
        let start = self.line(hit);
        if place == Place::Exception && !self.is_frame(&start) {
            return None;
        }
        let prefix = self.block.prefix(start.start);
        let (mut rank, mut stray) = (None, 0);
        for line in self.lines_below(start.end).take(LINES_PER_FRAME) {
            let has_other_prefix = self.block.prefix(line.start) != prefix;
            if has_other_prefix
                && !self.is_of_rank(
                    &line,
                    *rank.get_or_insert_with(|| self.rank_at(start.start)),
                    prefix,
                )
            {
                continue;
            }
            if self.is_frame(&line) {
                return None;
            }
            if let Some(name_end) = self.rules.layout.exceptions.earliest_end(self.text(&line)) {
                let margin = line.end - self.text(&line).trim_ascii_start().len();
                let span = margin..line.start + name_end;
                return (place == Place::Exception).then_some(Hit { span, ..*hit });
            }
            stray += usize::from(is_at_margin(self.text(&line)));
            if stray > STRAY_LINES {
                break;
            }
        }
        (place == Place::CutOff).then(|| hit.clone())
    }

    /// Whether the line is a last frame's `raise`, and the text stops before its exception.
    pub fn is_last_raise(&self, line: &Range<usize>) -> bool {
        let above = || self.filled_line_above(line);
        let goes_on = |below: Range<usize>| self.is_frame(&below) || self.is_exception(&below);
        self.rules.layout.raising_lines.is_in(self.text(line))
            && (self.is_frame(line) || above().is_some_and(|above| self.is_frame(&above)))
            && !(self.lines_below(line.start).take(LINES_PER_FRAME)).any(goes_on)
    }

    /// Pastes from Windows often have a blank line after each line.
    fn filled_line_above(&self, line: &Range<usize>) -> Option<Range<usize>> {
        let mut above = self.lines_above(line.start).take(2);
        above.find(|above| !self.text(above).trim_ascii().is_empty())
    }

    /// The frames of the error on this line. Empty if it has none.
    pub fn traceback_of(&self, line: &Range<usize>) -> TracebackLines {
        if self.is_frame(line) {
            return self.traceback_up_from(line, Vec::new());
        }
        if self.is_last_raise(line) {
            let frame = self.filled_line_above(line).unwrap_or_default();
            return self.traceback_up_from(&frame, vec![line.clone()]);
        }
        let exception = self.exception_of(line);
        let above = exception.map(|exception| self.traceback_up_from(&exception, Vec::new()));
        let above = above.unwrap_or_default();
        match above.frames.is_empty() {
            true => self.traceback_below(line).unwrap_or(above),
            false => above,
        }
    }

    /// The line itself, or the exception whose message goes on in it.
    fn exception_of(&self, line: &Range<usize>) -> Option<Range<usize>> {
        let goes_on = |above: &Range<usize>| self.text(above).trim_ascii_end().ends_with(b":");
        let above = self.lines_above(line.start).take(MESSAGE_LINES);
        let mut lines = [line.clone()].into_iter().chain(above.take_while(goes_on));
        lines.find(|line| self.is_exception(line))
    }

    /// Loggers and dialogs print an exception's message first, and then its frames.
    fn traceback_below(&self, line: &Range<usize>) -> Option<TracebackLines> {
        let mut near = self.lines_below(line.start).take(MESSAGE_LINES);
        let stop = near.find(|it| self.is_frame(it) || self.is_exception(it));
        let mut last = stop.filter(|it| self.is_frame(it))?;
        let (mut source, mut stray, mut exception) = (None, 0, None);
        let within_reach = |below: &Range<usize>| below.end - line.start < LONGEST_TRACEBACK;
        for below in self.lines_below(last.start).take_while(within_reach) {
            if self.is_frame(&below) {
                (last, source, stray) = (below, None, 0);
            } else if self.is_exception(&below) {
                exception = Some(below);
                break;
            } else if stray == STRAY_LINES {
                break;
            } else {
                stray += 1;
                source.get_or_insert(below);
            }
        }
        let is_headed = exception.is_none() && self.message_start(line, line.end).is_some();
        let is_repeated = exception.is_some_and(|it| self.holds_message_of(line, &it));
        (is_headed || is_repeated).then(|| self.traceback_up_from(&last, Vec::from_iter(source)))
    }

    fn holds_message_of(&self, line: &Range<usize>, exception: &Range<usize>) -> bool {
        let message = (self.rules.layout.error_parts).group("message", self.text(exception));
        let message = message.unwrap_or_default().trim_ascii();
        message.len() >= SHORTEST_MESSAGE
            && memchr::memmem::find(self.text(line), message).is_some()
    }

    /// From an exception, or from the last frame with the `source` below it.
    fn traceback_up_from(&self, line: &Range<usize>, source: Vec<Range<usize>>) -> TracebackLines {
        let mut found = TracebackLines::default();
        if self.is_frame(line) {
            found.frames.push(FrameLines {
                line: line.clone(),
                below: source,
            });
        }
        let (rank, prefix) = (self.rank_at(line.start), self.block.prefix(line.start));
        let (mut below, mut stray) = (Vec::new(), 0);
        let within_reach = |above: &Range<usize>| line.start - above.start < LONGEST_TRACEBACK;
        for above in self.lines_above(line.start).take_while(within_reach) {
            if !self.is_of_rank(&above, rank, prefix) {
                continue;
            }
            if self.rules.layout.traceback_heads.is_in(self.text(&above)) {
                found.head = Some(above).filter(|_| !found.frames.is_empty());
                break;
            }
            if self.is_frame(&above) {
                found.frames.push(FrameLines {
                    line: above,
                    below: std::mem::take(&mut below),
                });
                stray = 0;
                continue;
            }
            stray += usize::from(is_at_margin(self.text(&above)));
            if stray > STRAY_LINES || below.len() == LINES_PER_FRAME || self.is_exception(&above) {
                break;
            }
            below.push(above);
        }
        let has_words = |line: &Range<usize>| self.text(line).iter().any(u8::is_ascii_alphabetic);
        if found.frames.is_empty() {
            found.line_above = self.lines_above(line.start).find(has_words);
        } else {
            let next = self.lines_below(line.start).find(has_words);
            found.chain = next.filter(|next| self.rules.layout.chains.is_in(self.text(next)));
        }
        found
    }

    pub fn error_block(&self, line: &Range<usize>, lines: &TracebackLines) -> ErrorBlock {
        let traceback = self.traceback(lines);
        ErrorBlock {
            form: match traceback {
                Some(_) => Form::Traceback,
                None => self.rules.layout.form(self.text(line)),
            },
            line: shorten(self.text(line), PART_BYTES),
            prefix: shorten(self.block.prefix(line.start), PART_BYTES),
            rank: self
                .rank_at(line.start)
                .map(|rank| shorten(rank, PART_BYTES)),
            line_above: (lines.line_above.as_ref())
                .map(|above| shorten(self.text(above), PART_BYTES)),
            is_chained: lines.chain.is_some(),
            traceback,
        }
    }

    fn traceback(&self, lines: &TracebackLines) -> Option<Traceback> {
        let (outermost, inner) = lines.frames.split_last()?;
        let (layout, first) = (&self.rules.layout, self.text(&outermost.line));
        let is_lookup = |frame: &&FrameLines| layout.lookup_frames.is_in(self.text(&frame.line));
        let inner = &inner[inner.iter().take_while(is_lookup).count()..];
        let kept = [outermost]
            .into_iter()
            .chain(inner.iter().take(INNERMOST_FRAMES).rev());
        Some(Traceback {
            frames: kept.map(|frame| self.frame(frame)).collect(),
            is_uncaught: lines.head.is_none()
                || layout.outermost_frames.is_in(first) && !layout.inner_frames.is_in(first),
            has_head: lines.head.is_some(),
        })
    }

    fn frame(&self, lines: &FrameLines) -> Frame {
        let (layout, line) = (&self.rules.layout, self.text(&lines.line));
        let part = |text: &[u8]| shorten(text, PART_BYTES);
        let path = layout.frames.group("path", line).unwrap_or_default();
        let below = || lines.below.iter().rev().map(|line| self.text(line));
        let marked =
            below().find_map(|line| Some(&line[layout.running_lines.earliest_end(line)?..]));
        // In a paste that lost its line breaks, the source goes on in the frame's own line.
        let rest = layout.frames.end_in(line).map(|end| &line[end..]);
        let mut sources = marked.into_iter().chain(below()).chain(rest);
        Frame {
            path: part(path),
            function: layout.frames.group("function", line).map(part),
            package: layout.packages.group("package", path).map(part),
            source: sources.find(|line| !line.trim_ascii().is_empty()).map(part),
        }
    }
}
