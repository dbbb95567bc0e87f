//! Reads the text around one keyword: the sign's pattern, the line's tone, the quote.

use std::ops::Range;

use crate::input::lines::Block;
use crate::model::diagnosis::Quote;
use crate::model::printable;
use crate::model::record_words::START;
use crate::rules::fold::{Folder, fold};
use crate::rules::format::{Sign, SymptomKind};
use crate::rules::keywords::Hit;
use crate::rules::{Owner, Rules, Tone};

/// How far from its keyword a pattern may reach.
const PATTERN_BEFORE: usize = 400;
const PATTERN_AFTER: usize = 1500;
/// How far from the keyword `near` looks. A traceback's frames come before its error.
pub(super) const NEAR_BEFORE: usize = 3000;
pub(super) const NEAR_AFTER: usize = 1500;
/// A line is taken to end this far from a keyword.
const LINE_REACH: usize = 1000;
/// This far into a warning, what looks like the start of a line is one that lost its break.
const LONGEST_WARNING: usize = 400;
/// In a text this short with a title, any line of plain words is a person's.
const SHORT_POST: usize = 600;
const QUOTE_BEFORE: usize = 200;
const QUOTE_BYTES: usize = 600;
const CONTEXT_LINES: usize = 2;
const CONTEXT_BYTES: usize = 240;

pub(super) struct Window<'a> {
    pub rules: &'a Rules,
    pub block: &'a Block,
    pub folder: Folder<'a>,
}

impl<'a> Window<'a> {
    pub fn new(rules: &'a Rules, block: &'a Block) -> Self {
        let folder = Folder::new(&block.text);
        Self {
            rules,
            block,
            folder,
        }
    }

    pub fn sign(&self, hit: &Hit) -> &Sign {
        &self.rules.signs[hit.sign].sign
    }

    pub fn around(&self, span: &Range<usize>, before: usize, after: usize) -> Range<usize> {
        span.start.saturating_sub(before)..self.block.text.len().min(span.end + after)
    }

    /// Where the sign's pattern may match.
    pub fn reach(&self, hit: &Hit) -> Range<usize> {
        self.around(&hit.span, PATTERN_BEFORE, PATTERN_AFTER)
    }

    /// Whether the sign's `near` and `not_near` phrases agree.
    pub fn near_phrases_agree(&self, hit: &Hit) -> bool {
        let sign = self.sign(hit);
        if sign.near.is_empty() && sign.not_near.is_empty() {
            return true;
        }
        let nearby = (self.folder).part(self.around(&hit.span, NEAR_BEFORE, NEAR_AFTER));
        let is_near = |phrase: &String| memchr::memmem::find(&nearby, &fold(phrase)).is_some();
        let agrees = sign.near.is_empty() || sign.near.iter().any(is_near);
        agrees && !sign.not_near.iter().any(is_near)
    }

    fn groups(&self, hit: &Hit, span: &Range<usize>) -> Vec<(&str, Range<usize>)> {
        let searcher = (self.sign(hit).pattern.as_ref()).and_then(|pattern| pattern.searcher());
        let groups = searcher.map_or(Vec::new(), |one| one.groups(&self.block.text, span.clone()));
        let bare = || {
            let found = (self.match_after_head(hit)).or_else(|| self.match_in_title(hit));
            found.filter(|bare| bare.span == *span)
        };
        match groups.is_empty() {
            true => bare().map_or(groups, |bare| bare.groups),
            false => groups,
        }
    }

    /// The values of the pattern's groups, and where its group `at` says that the message is.
    pub fn captures(&self, hit: &Hit, span: &Range<usize>) -> (Vec<(String, String)>, Option<Hit>) {
        let (mut values, mut moved) = (Vec::new(), None);
        for (name, span) in self.groups(hit, span) {
            let text = display(&self.block.text[span.clone()]);
            let words: Vec<&str> = text.split_whitespace().collect();
            if words.is_empty() {
                continue;
            }
            values.push((name.to_owned(), words.join(" ")));
            if name == "at" {
                moved = Some(Hit { span, ..*hit });
            }
        }
        (values, moved)
    }

    /// The whole lines that a span touches.
    pub fn lines(&self, span: &Range<usize>) -> Range<usize> {
        let (text, reach) = (&self.block.text, self.around(span, LINE_REACH, LINE_REACH));
        let last = span.end.saturating_sub(1).max(span.start);
        let start = memchr::memrchr(b'\n', &text[reach.start..span.start]);
        let end = memchr::memchr(b'\n', &text[last..reach.end]);
        start.map_or(reach.start, |at| reach.start + at + 1)..end.map_or(reach.end, |at| last + at)
    }

    pub fn text(&self, range: &Range<usize>) -> &'a [u8] {
        &self.block.text[range.clone()]
    }

    /// The whole lines after the one that holds `at`.
    pub fn lines_below(&self, at: usize) -> impl Iterator<Item = Range<usize>> + use<'a> {
        let ends = memchr::memchr_iter(b'\n', &self.block.text[at..]).map(move |end| at + end);
        let lines = ends.scan(None, |start, end| {
            Some(start.replace(end + 1).map(|start| start..end))
        });
        lines.flatten()
    }

    /// The lines before the one that holds `at`, nearest first.
    pub fn lines_above(&self, at: usize) -> impl Iterator<Item = Range<usize>> + use<'a> {
        let starts = memchr::memrchr_iter(b'\n', &self.block.text[..at]).map(|end| end + 1);
        let lines = (starts.chain([0])).scan(None, |next: &mut Option<usize>, start| {
            Some(next.replace(start).map(|next| start..next - 1))
        });
        lines.flatten()
    }

    /// Whether the line opens its text, reads like a title, and has a blank line and a body below it.
    pub fn is_title(&self, line: &Range<usize>, needs_a_body: bool) -> bool {
        let has_text = |line: &Range<usize>| !self.text(line).trim_ascii().is_empty();
        // A report of ours that is pasted back has its own heading above.
        let is_ours =
            |line: Range<usize>| memchr::memmem::find(self.text(&line), START.as_bytes()).is_some();
        let mut below = self.lines_below(line.start);
        line.start < LINE_REACH
            && self.lines_above(line.start).filter(has_text).all(is_ours)
            && !below.next().is_some_and(|next| has_text(&next))
            && (!needs_a_body || below.any(|line| has_text(&line)))
            && self.rules.layout.titles.is_in(self.text(line))
    }

    /// The line that the keyword starts on.
    pub fn line(&self, hit: &Hit) -> Range<usize> {
        self.lines(&(hit.span.start..hit.span.start + 1))
    }

    pub fn tone(&self, hit: &Hit) -> Tone {
        let line = self.line(hit);
        // One byte more, so that a head can tell where its word ends.
        let head = line.start..line.end.min(hit.span.end + 1);
        let (layout, mut head) = (&self.rules.layout, self.text(&head));
        let mut tone = layout.tone(head);
        if matches!(tone, Tone::Warning | Tone::Sentence) && head.len() >= LONGEST_WARNING {
            let mut lost_breaks = layout.lost_breaks(self.text(&line)).into_iter();
            if let Some(at) = lost_breaks.rfind(|&at| line.start + at < hit.span.start) {
                head = &head[at + 1..];
                tone = layout.tone(head);
            }
        }
        let is_a_persons = match tone {
            Tone::Plain if self.is_words(hit) => self.is_a_persons_line(hit),
            Tone::Plain => {
                self.rules.signs[hit.sign].owner != Owner::Finish && self.is_title(&line, true)
            }
            tone => tone == Tone::Sentence,
        };
        match is_a_persons {
            true if layout.only_mentions(head) => Tone::Mention,
            true => Tone::Sentence,
            false => tone,
        }
    }

    /// The whole line decides, since a sentence's subject may come after the keyword.
    pub fn is_a_persons_line(&self, hit: &Hit) -> bool {
        let line = self.line(hit);
        let (layout, text) = (&self.rules.layout, self.text(&line));
        let is_a_short_post =
            || self.block.text.len() < SHORT_POST && self.is_title(&self.lines(&(0..1)), true);
        layout.sentence_heads.is_in(text)
            || self.is_title(&line, false)
            || is_a_short_post() && layout.titles.is_in(text)
    }

    /// Whether the sign is one of a failure that is told in words.
    pub fn is_words(&self, hit: &Hit) -> bool {
        matches!(self.rules.signs[hit.sign].owner, Owner::Symptom(index) if self.rules.symptoms[index].rule.kind == SymptomKind::Words)
    }

    /// These lines, and those that their message goes on in.
    pub fn continued(&self, mut lines: Range<usize>) -> Range<usize> {
        let text = &self.block.text;
        // Terminals that wrap at words leave the space behind; a bare `Error:` goes on below.
        while matches!(text[lines.clone()].last(), Some(b' ' | b':')) && lines.len() < QUOTE_BYTES {
            let Some(next) = text.get(lines.end + 1..).filter(|next| !next.is_empty()) else {
                break;
            };
            let starts_a_word = next.iter().find(|&&byte| !b" \t".contains(&byte));
            if !starts_a_word.is_some_and(u8::is_ascii_alphanumeric)
                || self.rules.layout.starts_a_line(next)
            {
                break;
            }
            lines.end = self.lines(&(lines.end + 1..lines.end + 2)).end;
        }
        lines
    }

    pub fn quote(&self, file: &str, hit: &Hit) -> Quote {
        let text = &self.block.text;
        let lines = self.continued(self.lines(&hit.span));
        let start = match lines.len() {
            ..=QUOTE_BYTES => lines.start,
            _ => lines.start.max(hit.span.start.saturating_sub(QUOTE_BEFORE)),
        };
        let ellipsis = if start > lines.start { "…" } else { "" };
        let reach = self.around(&lines, NEAR_AFTER, NEAR_AFTER);
        let is_break = |&byte: &u8| byte == b'\n';
        let mut before = context(text[reach.start..lines.start].rsplit(is_break));
        before.reverse();
        Quote {
            file: file.to_owned(),
            line: self.block.line_number(hit.span.start),
            text: format!(
                "{ellipsis}{}",
                shorten(&text[start..lines.end], QUOTE_BYTES)
            ),
            before,
            after: context(text[lines.end..reach.end].split(is_break)),
        }
    }
}

/// The first piece is the quoted line's own end.
fn context<'a>(lines: impl Iterator<Item = &'a [u8]>) -> Vec<String> {
    let lines = lines.skip(1).take(CONTEXT_LINES);
    let mut lines: Vec<String> = lines.map(|line| shorten(line, CONTEXT_BYTES)).collect();
    while lines.last().is_some_and(String::is_empty) {
        lines.pop();
    }
    lines
}

pub(super) fn shorten(line: &[u8], most: usize) -> String {
    let line = line.trim_ascii();
    match line.get(..most).filter(|_| line.len() > most) {
        Some(start) => display(start) + "…",
        None => display(line),
    }
}

/// Drops the halves of any characters that a cut went through.
fn display(bytes: &[u8]) -> String {
    let text: String = bytes.utf8_chunks().map(|chunk| chunk.valid()).collect();
    printable(&text.replace(" \n", " "))
}
