//! Which errors ended the run, and which of them caused the others.

mod blame;
mod episodes;
mod location;
mod peers;
mod reading;
mod survival;

pub(crate) use blame::{Blame, is_consequence};
pub(crate) use location::Stated;
pub(crate) use reading::Reading;

use crate::model::diagnosis::Survival;
use crate::rules::Tone;
use crate::rules::format::SymptomKind;
use crate::rules::marker_format::Form;
use crate::scan::Log;
use episodes::Episodes;
use peers::Peers;
use survival::FEW_STEPS;

/// A person's words this near the start of a text are about all that follows.
const OPENING_BYTES: u64 = 3000;
/// Further down, a longer paragraph is more likely a model's than a person's.
const LONGEST_LATER_WORDS: usize = 400;

pub(crate) struct Failure<'r, 'a> {
    /// The errors of each file's last failure, in the order of the input.
    pub events: Vec<&'r Reading<'a>>,
    /// The errors of earlier runs.
    pub earlier: Vec<&'r Reading<'a>>,
    pub survived: Vec<(&'r Reading<'a>, Survival)>,
    /// Work went on after the cause, so it may not be what ended the run.
    pub work_went_on: bool,
    /// The causes' signs that are no failure themselves.
    pub warnings: Vec<&'r Reading<'a>>,
    pub peers: Peers<'r, 'a>,
    pub blame: Blame<'r, 'a>,
}

/// What tools printed comes first; then the errors that a person quotes; last, a person's own words.
pub(crate) fn find<'r, 'a>(logs: &[Log], readings: &'r [Reading<'a>]) -> Failure<'r, 'a> {
    let is_words = |reading: &Reading| reading.is_symptom_of_kind(SymptomKind::Words);
    let is_quoted = |reading: &Reading| reading.found.tone == Tone::Sentence;
    let printed = episodes::find(logs, readings, |reading| {
        !is_words(reading) && !is_quoted(reading)
    });
    let mut failure = Failure::of(logs, readings, printed);
    let is_explained = match failure.blame {
        Blame::Cause(_) => true,
        Blame::UnknownError(error) => !error.is_vague(),
        Blame::Unclear | Blame::Nothing => false,
    };
    let counts =
        |reading: &Reading| !(is_words(reading) || is_quoted(reading) && reading.is_vague());
    if !is_explained
        && readings
            .iter()
            .any(|reading| is_quoted(reading) && counts(reading))
    {
        failure = Failure::of(logs, readings, episodes::find(logs, readings, counts));
    }
    let complaints: Vec<&Reading> = (readings.iter())
        .filter(|reading| is_words(reading) && is_about_the_text(reading, logs))
        .collect();
    if matches!(failure.blame, Blame::Nothing) && !complaints.is_empty() {
        failure = failure.with_barely_survived(logs, readings);
    }
    // Without an error, a fall-back is only one of the warnings that the person may mean.
    if failure.events.is_empty() && !complaints.is_empty() {
        failure.blame = blame::of_a_complaint(&failure.warnings);
        failure.earlier = failure.survived.drain(..).map(|(event, _)| event).collect();
        failure.peers = Peers::among(&complaints);
        failure.events = complaints;
    }
    failure.with_last_resorts(readings)
}

/// Programs print sentences too, such as a model's samples, and then go on working. In a notebook, nobody else does.
fn is_about_the_text(words: &Reading, logs: &[Log]) -> bool {
    let log = &logs[words.log];
    let (before, after) = (words.found.progress, log.end.since(words.found.progress));
    let is_opening = before.bytes < OPENING_BYTES && before.steps == 0;
    let has_gone_on = after.steps.max(after.routine_lines) >= FEW_STEPS || after.finishes() > 0;
    let is_last_word = !has_gone_on && words.found.quote.text.len() < LONGEST_LATER_WORDS;
    // A post's shape alone says less than a run that is seen to work, and a job's several files are no post.
    let is_outweighed = words.sign.at_start
        && (after.steps >= FEW_STEPS || after.finished_runs > 0 || logs.len() > 1);
    (is_opening || is_last_word) && !is_outweighed && !words.is_in_a_notebook()
}

impl<'r, 'a> Failure<'r, 'a> {
    /// They come after the blame, so that they never take it from another rule or another line.
    fn with_last_resorts(mut self, readings: &'r [Reading<'a>]) -> Self {
        let all = readings.iter().filter(|reading| reading.is_last_resort());
        match self.blame {
            Blame::UnknownError(error) => {
                let on_its_line: Vec<&Reading> =
                    all.filter(|it| it.shares_line_with(error)).collect();
                if let Some(kind) = blame::best(&on_its_line) {
                    let own = self
                        .events
                        .iter_mut()
                        .filter(|it| it.shares_line_with(error) && it.is_unknown_error());
                    own.for_each(|event| *event = kind);
                    self.blame = if kind.is_sure() {
                        Blame::Cause(kind)
                    } else {
                        Blame::Unclear
                    };
                }
            }
            Blame::Unclear if self.events.iter().all(|event| event.shows_no_error()) => {
                self.warnings
                    .extend(all.filter(|it| it.found.tone != Tone::Warning));
            }
            _ => {}
        }
        self
    }

    /// A person's word that something failed outweighs the routine lines below a traceback, though not a run's steps.
    fn with_barely_survived(self, logs: &[Log], readings: &'r [Reading<'a>]) -> Self {
        let is_barely_survived = |&&(event, reason): &&(&Reading, Survival)| {
            let after = logs[event.log].end.since(event.found.progress);
            reason == Survival::WentOn && event.form() == Form::Traceback && after.steps < FEW_STEPS
        };
        let Some(&(event, _)) = self.survived.iter().rfind(is_barely_survived) else {
            return self;
        };
        let episodes = Episodes {
            events: vec![event],
            ..Episodes::default()
        };
        Self::of(logs, readings, episodes)
    }

    fn of(logs: &[Log], readings: &'r [Reading<'a>], episodes: Episodes<'r, 'a>) -> Self {
        let Episodes {
            events,
            earlier,
            survived,
            work_went_on,
        } = episodes;
        let is_warning = |reading: &&Reading| {
            reading.cause().is_some() && !reading.is_failure() && !reading.is_last_resort()
        };
        let warnings: Vec<&Reading> = readings.iter().filter(is_warning).collect();
        let peers = Peers::among(&events);
        let blame = blame::assign(logs, &events, &peers, &warnings);
        Self {
            events,
            earlier,
            survived,
            work_went_on,
            warnings,
            peers,
            blame,
        }
    }
}
