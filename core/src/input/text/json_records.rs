//! Turns a log service's export, a JSON list of records, into one record on each line, oldest first.
//! `lines` then takes the message from each, as from any JSON line. Other text passes unchanged.

use serde_json::{Deserializer, Value};

/// The fields under which services put the list, if it is not the whole file.
const LISTS: [&str; 6] = [
    "events",
    "logEvents",
    "entries",
    "logs",
    "records",
    "results",
];
const TIMES: [&str; 3] = ["timestamp", "@timestamp", "time"];
/// How far to look for the start of a list.
const OPENING_BYTES: usize = 4096;
const MAX_RECORD_BYTES: usize = 1 << 20;
/// An export that has its newest record first is turned around in parts of this size.
const BATCH_BYTES: usize = 16 << 20;

#[derive(Default)]
pub(super) struct Records {
    state: State,
    held: String,
    batch: Batch,
}

#[derive(Default, Clone, Copy, PartialEq)]
enum State {
    #[default]
    AtStart,
    InList,
    /// Another page of the export may follow.
    AfterList,
    Plain,
}

#[derive(Default)]
struct Batch {
    lines: String,
    first_time: Value,
    last_time: Value,
}

enum Next {
    Record(Value, usize),
    Incomplete,
    Other,
}

impl Records {
    pub fn push(&mut self, piece: &str, out: &mut dyn FnMut(&str)) {
        if self.state == State::Plain {
            return out(piece);
        }
        self.held.push_str(piece);
        self.advance(false, out);
    }

    pub fn finish(mut self, out: &mut dyn FnMut(&str)) {
        self.advance(true, out);
    }

    fn advance(&mut self, is_last: bool, out: &mut dyn FnMut(&str)) {
        let mut rest = &self.held[..];
        while self.state != State::Plain && (is_last || rest.len() >= OPENING_BYTES) {
            if self.state == State::AfterList {
                (rest, self.state) = (after_closing(rest), State::AtStart);
                continue;
            }
            let start = match self.state {
                State::InList => Some(rest.trim_start_matches([',', ' ', '\t', '\r', '\n'])),
                _ => after_opening(rest),
            };
            let Some(start) = start else {
                self.state = State::Plain;
                break;
            };
            if self.state == State::InList && start.starts_with(']') {
                self.batch.flush(out);
                rest = &start[1..];
                self.state = State::AfterList;
                continue;
            }
            match next_record(start) {
                Next::Record(record, length) => {
                    self.batch.add(record, out);
                    (rest, self.state) = (&start[length..], State::InList);
                }
                Next::Incomplete if !is_last && rest.len() < MAX_RECORD_BYTES => break,
                _ => self.state = State::Plain,
            }
        }
        if self.state == State::Plain {
            self.batch.flush(out);
            out(rest);
            rest = "";
        }
        self.held = rest.to_owned();
    }
}

/// What follows `[`, or `{"events": [` and the like, at the start of `text`.
fn after_opening(text: &str) -> Option<&str> {
    let text = text.trim_start();
    let bracket = text[..text.floor_char_boundary(OPENING_BYTES)].find('[')?;
    let before: String = text[..bracket].split_whitespace().collect();
    let is_list = before.is_empty()
        || LISTS.iter().any(|list| before == format!("{{\"{list}\":"))
        // CloudWatch's subscriptions name the stream first.
        || before.starts_with('{') && before.ends_with(",\"logEvents\":");
    is_list.then(|| text[bracket + 1..].trim_start())
}

/// What follows the object around a list. Its other fields are for paging, unless they tell of an error.
fn after_closing(text: &str) -> &str {
    const OPENING: &str = "{\"\":0";
    let object = [OPENING, &text[..text.floor_char_boundary(OPENING_BYTES)]].concat();
    let mut values = Deserializer::from_str(&object).into_iter::<Value>();
    let is_paging = |fields: Value| fields["error"].is_null() && fields["errors"].is_null();
    match values.next().and_then(Result::ok).is_some_and(is_paging) {
        true => text[values.byte_offset() - OPENING.len()..].trim_start_matches(['\r', '\n']),
        false => text.trim_start_matches(['\r', '\n']),
    }
}

fn next_record(text: &str) -> Next {
    if !text.is_empty() && !text.starts_with(['{', '[']) {
        return Next::Other;
    }
    let mut values = Deserializer::from_str(text).into_iter::<Value>();
    let record = match values.next() {
        // CloudWatch Logs Insights writes a record as a list of names and values.
        Some(Ok(Value::Array(fields))) => (fields.iter())
            .map(|one| Some((one["field"].as_str()?.to_owned(), one["value"].clone())))
            .collect(),
        // Probe reports keep their own lines, which findings quote.
        Some(Ok(object)) => object.get("schema").is_none().then_some(object),
        Some(Err(error)) if error.is_eof() => return Next::Incomplete,
        None => return Next::Incomplete,
        _ => None,
    };
    record.map_or(Next::Other, |one| Next::Record(one, values.byte_offset()))
}

impl Batch {
    fn add(&mut self, record: Value, out: &mut dyn FnMut(&str)) {
        let time = TIMES.iter().find_map(|field| record.get(field));
        self.last_time = time.cloned().unwrap_or_default();
        if self.lines.is_empty() {
            self.first_time = self.last_time.clone();
        }
        self.lines += &record.to_string();
        self.lines.push('\n');
        if self.lines.len() > BATCH_BYTES {
            self.flush(out);
        }
    }

    fn flush(&mut self, out: &mut dyn FnMut(&str)) {
        let is_newest_first = match (&self.first_time, &self.last_time) {
            // Only dates that start with the year sort as text.
            (Value::String(first), Value::String(last)) => {
                first.find('-') == Some(4)
                    && first.trim_end_matches('Z') > last.trim_end_matches('Z')
            }
            (first, last) => (first.as_f64().zip(last.as_f64())).is_some_and(|(a, b)| a > b),
        };
        let lines = std::mem::take(&mut self.lines);
        match is_newest_first {
            true => lines.split_inclusive('\n').rev().for_each(out),
            false => out(&lines),
        }
    }
}
