//! Takes one file through `input` and `scan` as its bytes arrive.

use std::sync::Arc;

use super::Triage;
use crate::facts::Observation;
use crate::input::embedded_reports::{Extractor, Reports};
use crate::input::pasted_report::Readback;
use crate::input::{InputError, Problem, Sink, Unpacker};
use crate::model::diagnosis::{Clues, Fact, Unread};
use crate::model::printable;
use crate::model::report::{Report, ReportError};
use crate::rules::Rules;
use crate::scan::{EarlierFiles, Log, Scanner};

const NO_REPORT: ReportError = ReportError::Foreign {
    reason: "it holds none",
};

/// One file on its way in. Nothing of it counts until it is closed.
pub struct Input<'t, 'r> {
    triage: &'t mut Triage<'r>,
    name: String,
    unpacker: Unpacker,
    texts: Texts<'r>,
}

impl<'t, 'r> Input<'t, 'r> {
    pub(super) fn new(triage: &'t mut Triage<'r>, name: &str, expects_report: bool) -> Self {
        let texts = Texts {
            rules: triage.rules,
            current: None,
            logs: Vec::new(),
            earlier: Arc::clone(&triage.earlier),
            given: Vec::new(),
            unread: Vec::new(),
            reports: Reports::default(),
            clues: Clues::default(),
            has_other_text: false,
            expected_report: expects_report.then(String::new),
        };
        Self {
            triage,
            name: name.to_owned(),
            unpacker: Unpacker::new(name),
            texts,
        }
    }

    pub fn feed(&mut self, bytes: &[u8]) -> Result<(), InputError> {
        let fed = self.unpacker.feed(bytes, &mut self.texts);
        fed.map_err(|error| self.texts.reword(error))
    }

    pub fn close(mut self) -> Result<(), InputError> {
        let finished = self.unpacker.finish(&mut self.texts);
        finished.map_err(|error| self.texts.reword(error))?;
        if let Some(error) = self.texts.lack_of_a_report() {
            let (file, problem) = (self.name, Problem::Report(error));
            return Err(InputError { file, problem });
        }
        self.triage.reports.append(self.texts.reports);
        self.triage.earlier = self.texts.earlier;
        self.triage.clues.append(self.texts.clues);
        self.triage.logs.append(&mut self.texts.logs);
        self.triage.given.append(&mut self.texts.given);
        self.triage.unread.append(&mut self.texts.unread);
        Ok(())
    }
}

/// Scans each text that a file holds.
struct Texts<'r> {
    rules: &'r Rules,
    current: Option<(Readback, Extractor, Scanner<'r>)>,
    logs: Vec<Log>,
    earlier: Arc<EarlierFiles>,
    /// The environment tables of our own reports, pasted back.
    given: Vec<Observation>,
    unread: Vec<Unread>,
    reports: Reports,
    clues: Clues,
    /// There is more in the file than probe reports.
    has_other_text: bool,
    /// If the file must be a probe report: its start, from which to tell why it is none.
    expected_report: Option<String>,
}

impl Texts<'_> {
    /// A broken report beside a log is only a note in the diagnosis. Alone, or asked for, it is an error.
    fn lack_of_a_report(&self) -> Option<ReportError> {
        if !self.reports.found.is_empty() {
            return None;
        }
        let broken = self
            .reports
            .unreadable
            .first()
            .map(|(_, error)| error.clone());
        match &self.expected_report {
            Some(text) => broken
                .or_else(|| Report::parse(text).err())
                .or(Some(NO_REPORT)),
            None => broken.filter(|_| !self.has_other_text),
        }
    }

    /// The usual messages ask for a log.
    fn reword(&self, mut error: InputError) -> InputError {
        match error.problem {
            _ if self.expected_report.is_none() => {}
            Problem::Empty => error.problem = Problem::Report(ReportError::Empty),
            Problem::Binary => error.problem = Problem::Report(NO_REPORT),
            _ => {}
        }
        error
    }
}

impl Sink for Texts<'_> {
    fn begin(&mut self, name: &str) {
        self.clues.add_file(&printable(name));
        self.current = Some((
            Readback::default(),
            Extractor::new(name),
            Scanner::new(self.rules, name, Arc::clone(&self.earlier)),
        ));
    }

    fn text(&mut self, text: &str) {
        if let Some(start) = self
            .expected_report
            .as_mut()
            .filter(|start| start.len() <= Report::MAX_BYTES)
        {
            start.push_str(&text[..text.ceil_char_boundary(Report::MAX_BYTES + 1)]);
        }
        if let Some((readback, extractor, scanner)) = &mut self.current {
            let mut scan = scanning(scanner, &mut self.has_other_text);
            readback.push(text, &mut |text| extractor.push(text, &mut scan));
        }
    }

    fn end(&mut self) {
        let Some((mut readback, mut extractor, mut scanner)) = self.current.take() else {
            return;
        };
        let mut scan = scanning(&mut scanner, &mut self.has_other_text);
        let facts = readback.finish(&mut |text| extractor.push(text, &mut scan));
        self.reports.append(extractor.finish(&mut scan));
        drop(scan);
        if self.expected_report.is_some() {
            return;
        }
        self.unread.append(&mut readback.unread);
        for (name, fact) in facts {
            let declared = self.rules.facts.get(&name);
            if let Some(value) =
                declared.and_then(|declared| declared.kind.normalise(&printable(&fact.value)))
            {
                let mut observation = Observation::new(&name, &value, fact.origin);
                observation.fact = Fact { value, ..fact };
                self.given.push(observation);
            }
        }
        let mut log = scanner.finish();
        self.clues.append(std::mem::take(&mut log.clues));
        Arc::make_mut(&mut self.earlier).add(self.rules, &log);
        self.logs.push(log);
    }

    fn unread(&mut self, error: InputError) {
        self.unread.extend(as_unread(&error));
    }
}

pub(super) fn as_unread(error: &InputError) -> Option<Unread> {
    error.may_hide_a_failure().then(|| Unread {
        file: printable(&error.file),
        reason: printable(&error.problem.to_string()),
    })
}

fn scanning<'a>(scanner: &'a mut Scanner, has_text: &'a mut bool) -> impl FnMut(&str) {
    |text| {
        *has_text = *has_text || text.contains(char::is_alphanumeric);
        scanner.feed(text);
    }
}
