//! One diagnosis in the making: files and facts go in, in any order.

use crate::diagnosis::{Diagnosis, Fact, Origin};
use crate::facts::Observation;
use crate::input::{InputError, Problem, Sink, Unpacker};
use crate::report::{self, Extractor, Report, ReportError, Reports};
use crate::rules::Rules;
use crate::scan::{Log, Scanner};
use crate::share::Readback;
use crate::text::printable;

const MAX_SUPPLIED_BYTES: usize = 200;
/// A match holds about 2 kB, so the logs of a few thousand failed ranks fit.
const MAX_MATCHES: usize = 250_000;
const NO_REPORT: ReportError = ReportError::Foreign {
    reason: "it holds none",
};

pub struct Triage<'r> {
    rules: &'r Rules,
    logs: Vec<Log>,
    given: Vec<Observation>,
    reports: Reports,
}

/// One file on its way in. Nothing of it counts until it is closed.
pub struct Input<'t, 'r> {
    triage: &'t mut Triage<'r>,
    name: String,
    unpacker: Unpacker,
    texts: Texts<'r>,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FactError {
    #[error("there is no fact `{0}`")]
    NoSuchFact(String),
    #[error("`{value}` cannot be read as the {label}")]
    Unreadable { label: String, value: String },
}

impl<'r> Triage<'r> {
    pub fn new(rules: &'r Rules) -> Self {
        Self {
            rules,
            logs: Vec::new(),
            given: Vec::new(),
            reports: Reports::default(),
        }
    }

    /// Starts a file: a log, a notebook or an archive of them. Probe reports in it are picked up.
    pub fn open(&mut self, name: &str) -> Input<'_, 'r> {
        let texts = Texts {
            rules: self.rules,
            current: None,
            logs: Vec::new(),
            matches: 0,
            given: Vec::new(),
            reports: Reports::default(),
            has_other_text: false,
            expected_report: None,
        };
        Input {
            triage: self,
            name: name.to_owned(),
            unpacker: Unpacker::new(name),
            texts,
        }
    }

    /// Starts a file that must hold a probe report, or several. Other text in it is not read as a log.
    pub fn open_report(&mut self, name: &str) -> Input<'_, 'r> {
        let mut input = self.open(name);
        input.texts.expected_report = Some(String::new());
        input
    }

    /// States a fact, over anything that the input says. An empty value takes it back.
    pub fn supply(&mut self, fact: &str, value: &str) -> Result<(), FactError> {
        let declared = self.rules.facts.get(fact);
        let declared = declared.ok_or_else(|| FactError::NoSuchFact(printable(fact)))?;
        let value = printable(&value[..value.floor_char_boundary(MAX_SUPPLIED_BYTES)]);
        let normal = declared.kind.normalise(&value);
        if normal.is_none() && !value.trim().is_empty() {
            let label = declared.label.clone();
            return Err(FactError::Unreadable { label, value });
        }
        self.given
            .retain(|old| !(old.fact.supplied && old.name == fact));
        self.given.extend(normal.map(|value| {
            let mut observation = Observation::new(fact, &value, Origin::Prose);
            observation.fact.supplied = true;
            observation
        }));
        Ok(())
    }

    /// The diagnosis of all that has been given so far. It never fails.
    pub fn diagnose(&self) -> Diagnosis {
        report::diagnose(self.rules, &self.logs, &self.given, &self.reports)
    }
}

impl Input<'_, '_> {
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
        self.triage.logs.append(&mut self.texts.logs);
        self.triage.given.append(&mut self.texts.given);
        Ok(())
    }
}

/// Scans each text that a file holds.
struct Texts<'r> {
    rules: &'r Rules,
    current: Option<(Readback, Extractor, Scanner<'r>)>,
    logs: Vec<Log>,
    /// In all of `logs`.
    matches: usize,
    /// The environment tables of our own reports, pasted back.
    given: Vec<Observation>,
    reports: Reports,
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
        self.current = Some((
            Readback::default(),
            Extractor::new(name),
            Scanner::new(self.rules, name),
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
        let Some((readback, mut extractor, mut scanner)) = self.current.take() else {
            return;
        };
        let mut scan = scanning(&mut scanner, &mut self.has_other_text);
        let facts = readback.finish(&mut |text| extractor.push(text, &mut scan));
        self.reports.append(extractor.finish(&mut scan));
        drop(scan);
        if self.expected_report.is_some() {
            return;
        }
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
        let log = scanner.finish();
        self.matches += log.matches.len();
        self.logs.push(log);
    }

    fn passed_limit(&self) -> Option<String> {
        let limit = || format!("{MAX_MATCHES} notable lines in an archive; give fewer of its logs");
        (self.matches > MAX_MATCHES).then(limit)
    }
}

fn scanning<'a>(scanner: &'a mut Scanner, has_text: &'a mut bool) -> impl FnMut(&str) {
    |text| {
        *has_text = *has_text || text.contains(char::is_alphanumeric);
        scanner.feed(text);
    }
}

/// Diagnoses one file that is already in memory.
pub fn diagnose(rules: &Rules, name: &str, bytes: &[u8]) -> Result<Diagnosis, InputError> {
    let mut triage = Triage::new(rules);
    let mut input = triage.open(name);
    input.feed(bytes)?;
    input.close()?;
    Ok(triage.diagnose())
}
