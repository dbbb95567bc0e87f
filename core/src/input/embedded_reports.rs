//! Takes probe reports out of a stream of text, so that the rest can be read as a log.
//!
//! A report may be the whole file, stand in a fence or a quotation, or have each line labelled by
//! `srun -l` or `pdsh` and be interleaved with those of other nodes.

use std::collections::BTreeMap;
use std::ops::Range;

use memchr::{memchr_iter, memmem};

use super::json_text;
use crate::model::diagnosis::Quote;
use crate::model::printable;
use crate::model::report::{Report, ReportError};

/// Every report has it.
const KEY: &str = "\"schema\"";
/// The fields that come first in a report as written, and in one whose keys were sorted.
const FIRST_FIELDS: [&str; 4] = [KEY, "\"driver\"", "\"environment\"", "\"gpus\""];
/// How far before its `KEY` a report can begin.
const LOOK_BEHIND: usize = 64 << 10;
/// Text that holds a `KEY` is gathered up to this size, and searched at once.
const WINDOW: usize = 4 * Report::MAX_BYTES;
/// Bytes to look through for each byte of text, so that no input takes quadratic time.
const EFFORT: usize = 256;
/// Reports beyond this count, or this size together, are left out with a note.
const MAX_REPORTS: usize = 512;
const MAX_TOTAL_BYTES: usize = 16 << 20;
const MAX_ERRORS: usize = 8;
const MAX_QUOTE_BYTES: usize = 400;

/// A report, and where it stood.
#[derive(Clone)]
pub(crate) struct Found {
    pub report: Report,
    pub file: String,
    /// What a launcher put before each of its lines.
    pub label: Option<String>,
    json: String,
    /// The input's number for each line of `json`.
    pub lines: Vec<u64>,
    offsets: BTreeMap<String, usize>,
}

/// The reports of some files, and what went wrong with those that could not be read.
#[derive(Default)]
pub(crate) struct Reports {
    pub found: Vec<Found>,
    pub unreadable: Vec<(String, ReportError)>,
    /// There were too many to read them all.
    pub is_incomplete: bool,
    bytes: usize,
}

pub(crate) struct Extractor {
    file: String,
    held: String,
    /// The size of `held` at which to look at it next.
    threshold: usize,
    /// The line feeds that have been passed on, if anything has.
    passed_lines: Option<u64>,
    reports: Reports,
}

/// The text of one JSON object, or of as much of it as is there.
struct Object {
    json: String,
    /// Its lines in the held text.
    spans: Vec<Range<usize>>,
    label: String,
}

impl Found {
    /// The field at a JSON pointer, or else the nearest one around it.
    pub fn quote(&self, mut pointer: &str) -> Option<Quote> {
        while !self.offsets.contains_key(pointer) {
            pointer = pointer.rsplit_once('/')?.0;
        }
        let offset = self.offsets[pointer];
        let text = json_text::member_at(&self.json, offset);
        Some(Quote {
            file: self.file.clone(),
            line: *self.lines.get(line_feeds(&self.json[..offset]) as usize)?,
            text: printable(&text[..text.floor_char_boundary(MAX_QUOTE_BYTES)]),
            before: Vec::new(),
            after: Vec::new(),
        })
    }
}

impl Reports {
    pub fn append(&mut self, other: Self) {
        self.is_incomplete |= other.is_incomplete;
        for found in other.found {
            self.add(|| found);
        }
        self.unreadable.extend(other.unreadable);
        self.unreadable.truncate(MAX_ERRORS);
    }

    fn add(&mut self, make: impl FnOnce() -> Found) {
        if self.found.len() >= MAX_REPORTS || self.bytes >= MAX_TOTAL_BYTES {
            self.is_incomplete = true;
            return;
        }
        let found = make();
        self.bytes += found.json.len();
        self.found.push(found);
    }
}

fn line_feeds(text: &str) -> u64 {
    memchr_iter(b'\n', text.as_bytes()).count() as u64
}

impl Extractor {
    pub fn new(file: &str) -> Self {
        Self {
            file: printable(file),
            held: String::new(),
            threshold: 4 * LOOK_BEHIND,
            passed_lines: None,
            reports: Reports::default(),
        }
    }

    /// Passes the text on, later, with its reports blanked. Line feeds are kept, so line numbers hold.
    pub fn push(&mut self, mut text: &str, out: &mut dyn FnMut(&str)) {
        while !text.is_empty() {
            let room = self.threshold - self.held.len();
            let (part, rest) = text.split_at(text.ceil_char_boundary(room));
            self.held.push_str(part);
            text = rest;
            if self.held.len() < self.threshold {
                continue;
            }
            let has_key = self.has_key();
            let keep = match has_key {
                false => LOOK_BEHIND,
                true if self.threshold == WINDOW => Report::MAX_BYTES,
                true => {
                    self.threshold = WINDOW;
                    continue;
                }
            };
            let end = self.held.floor_char_boundary(self.held.len() - keep);
            self.release(end, has_key, out);
            self.threshold = self.held.len() + 3 * LOOK_BEHIND;
        }
    }

    pub fn finish(mut self, out: &mut dyn FnMut(&str)) -> Reports {
        self.release(self.held.len(), self.has_key(), out);
        self.reports
    }

    fn has_key(&self) -> bool {
        memmem::find(self.held.as_bytes(), KEY.as_bytes()).is_some()
    }

    /// Passes on the text before `end`, after taking out the reports that begin in it.
    fn release(&mut self, end: usize, has_key: bool, out: &mut dyn FnMut(&str)) {
        if has_key {
            self.take_reports(end);
        }
        // Blanking moves no offset, but it can put `end` on another boundary.
        let passed = &self.held[..self.held.floor_char_boundary(end)];
        self.passed_lines = Some(self.passed_lines.unwrap_or(0) + line_feeds(passed));
        out(passed);
        self.held.drain(..passed.len());
    }

    fn take_reports(&mut self, end: usize) {
        let braces: Vec<usize> = memchr_iter(b'{', &self.held.as_bytes()[..end]).collect();
        let opening = self.held.len() - self.held.trim_start().len();
        let mut effort = EFFORT * self.held.len().min(Report::MAX_BYTES);
        for brace in braces {
            // An earlier report may have been blanked over it.
            if self.held.as_bytes()[brace] != b'{' {
                continue;
            }
            let opens_file = self.passed_lines.is_none() && brace == opening;
            let label = label_before(&self.held[..brace]);
            let mut read = |label| read_object(&self.held, brace, label, opens_file, &mut effort);
            // `Report: {` looks like a label, until no other line has it.
            if let Some(object) = label.and_then(&mut read).or_else(|| read("")) {
                self.take(object);
            }
            if effort == 0 {
                self.reports.is_incomplete = true;
                return;
            }
        }
    }

    fn take(&mut self, object: Object) {
        let has = |field| object.json.contains(field);
        if !(has(KEY) && (has("\"gpus\"") || has("\"probe_version\""))) {
            return;
        }
        let first_line = self.passed_lines.unwrap_or(0) + 1;
        match Report::parse(&object.json) {
            Err(ReportError::Foreign { .. }) => return,
            Err(_) if self.reports.unreadable.len() >= MAX_ERRORS => {}
            Err(error) => self.reports.unreadable.push((self.file.clone(), error)),
            Ok(report) => self
                .reports
                .add(|| object.locate(report, &self.file, &self.held, first_line)),
        }
        for span in object.spans {
            self.held
                .replace_range(span.clone(), &" ".repeat(span.len()));
        }
    }
}

impl Object {
    /// `line` is the number of the first line of `held`.
    fn locate(&self, report: Report, file: &str, held: &str, mut line: u64) -> Found {
        let mut counted = 0;
        let number = |span: &Range<usize>| {
            line += line_feeds(&held[counted..span.start]);
            counted = span.start;
            line
        };
        let label = self.label.trim_matches(['>', ' ', ':', '[', ']']);
        Found {
            report,
            file: file.to_owned(),
            label: (!label.is_empty()).then(|| printable(label)),
            lines: self.spans.iter().map(number).collect(),
            offsets: json_text::offsets(&self.json),
            json: self.json.clone(),
        }
    }
}

/// The start of the last line, if it is a quotation's `>` or a launcher's `node7:`, `3:` or `[node7]`.
fn label_before(text: &str) -> Option<&str> {
    const LONGEST: usize = 100;
    let tail = &text[text.ceil_char_boundary(text.len().saturating_sub(LONGEST))..];
    let line = match tail.rsplit_once('\n') {
        Some((_, line)) => line,
        None => Some(tail).filter(|_| tail.len() == text.len())?,
    };
    let word = line.trim_start_matches(['>', ' ']).trim_end();
    let is_name = word.ends_with([':', ']']) && !word.contains([' ', '"']);
    (is_name || word.is_empty() && line.contains('>')).then(|| line.trim_end())
}

/// Whether a line could be one of indented JSON. The log below a cut-off report must not be taken for its rest.
fn could_be_json(line: &str) -> bool {
    let is_number = line.chars().all(|c| c.is_ascii_digit() || c == ',');
    is_number || line == "[" || line.starts_with(['"', '{', '}', ']'])
}

/// Reads from the brace at `start` through the lines that carry `label`, if it begins as a report does.
fn read_object(
    text: &str,
    start: usize,
    label: &str,
    any_field: bool,
    effort: &mut usize,
) -> Option<Object> {
    let begins_well = |json: &str| any_field || FIRST_FIELDS.iter().any(|it| json.starts_with(it));
    let after = text[start + 1..].trim_start_matches([' ', '\t', '\r']);
    let mut has_begun = !after.starts_with('\n');
    if has_begun && !begins_well(after) {
        return None;
    }
    let mut object = Object {
        json: String::new(),
        spans: Vec::new(),
        label: label.to_owned(),
    };
    let (mut next, mut depth) = (start, 0);
    for line in text[start..].split('\n') {
        let (line_start, is_first) = (next, next == start);
        next += line.len() + 1;
        *effort = effort.saturating_sub(line.len() + 1);
        if !has_begun && line_start - start > LOOK_BEHIND {
            return None;
        }
        let Some(own) = line.strip_prefix(if is_first { "" } else { label }) else {
            continue;
        };
        let content = own.trim();
        if !could_be_json(content) {
            break;
        }
        if !is_first && !has_begun && !content.is_empty() {
            has_begun = begins_well(content).then_some(true)?;
        }
        let closed = json_text::closing(own, &mut depth);
        let length = closed.unwrap_or(own.len());
        // A browser's copy indents with spaces that JSON does not know.
        object.json += own[..length].trim();
        object.json.push('\n');
        object
            .spans
            .push(line_start..line_start + line.len() - own.len() + length);
        if closed.is_some() || object.json.len() > Report::MAX_BYTES {
            break;
        }
    }
    has_begun.then_some(object)
}
