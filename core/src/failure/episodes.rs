//! Which errors ended the run. Healthy runs print errors too, and one file may hold several runs.

use super::reading::Reading;
use super::survival::{FEW_STEPS, MANY_STEPS, Run, shows_work};
use crate::model::diagnosis::Survival;
use crate::rules::Tone;
use crate::rules::format::{Stage, SymptomKind};
use crate::rules::marker_format::Form;
use crate::scan::{Log, Progress};

/// Python flushes this much buffered output after its traceback, so errors this close may be of one failure.
const OUTPUT_BUFFER_BYTES: u64 = 8192;

/// How many errors back the death of a process is sought.
const RECENT_EVENTS: usize = 8;

#[derive(Default)]
pub(super) struct Episodes<'r, 'a> {
    /// The errors of each file's last failure, in the order of the input.
    pub events: Vec<&'r Reading<'a>>,
    /// The errors before those.
    pub earlier: Vec<&'r Reading<'a>>,
    /// The errors after those, each with the evidence that it was survived.
    pub survived: Vec<(&'r Reading<'a>, Survival)>,
    /// Work went on after the cause, so it may not be what ended the run.
    pub work_went_on: bool,
}

/// Looks only at the errors for which `is_wanted` holds.
pub(super) fn find<'r, 'a>(
    logs: &[Log],
    readings: &'r [Reading<'a>],
    is_wanted: impl Fn(&Reading) -> bool,
) -> Episodes<'r, 'a> {
    let mut episodes = Episodes::default();
    let has_work =
        |log: &Log| log.end.steps >= FEW_STEPS || log.end.finished_runs + log.end.said_finished > 0;
    let working = logs.iter().filter(|log| has_work(log)).count();
    let any_finished = logs.iter().any(|log| log.end.finished_runs > 0);
    for readings in readings.chunk_by(|a, b| a.log == b.log) {
        let log = &logs[readings[0].log];
        // A job's error file stops early when all goes well; its output file tells.
        let work_elsewhere = working > usize::from(has_work(log));
        let events: Vec<&Reading> = (readings.iter())
            .filter(|reading| reading.is_failure() && is_wanted(reading))
            .filter(|reading| !is_claimed(reading, readings, log))
            .filter(|reading| !(work_elsewhere && reading.is_symptom_of_kind(SymptomKind::Hang)))
            .collect();
        let is_error_stream = logs.len() == 2 && any_finished && log.end.finished_runs == 0;
        episodes.add_last_of(&events, &Run::new(readings, log.end, is_error_stream));
    }
    episodes
}

/// Whether a general error is only another view of a line that a rule knows.
fn is_claimed(error: &Reading, readings: &[Reading], log: &Log) -> bool {
    if !error.found.is_claimed {
        return false;
    }
    let is_rule = |reading: &Reading| {
        reading.cause().is_some() && !reading.is_last_resort()
            || reading.symptom().is_some()
                && !reading.is_symptom_of_kind(SymptomKind::Words)
                && reading.sign.place.is_none()
    };
    let mut on_line = readings
        .iter()
        .filter(|other| other.shares_line_with(error));
    let read = on_line.clone().count();
    let matched = log
        .matches
        .iter()
        .filter(|found| found.row == error.found.row)
        .count();
    // With no rule's match left on the line, it was dropped as a repeat, not refuted.
    on_line.any(|other| is_rule(other) && (other.is_failure() || error.is_vague()))
        || read == matched
            && !readings
                .iter()
                .any(|other| is_rule(other) && other.shares_line_with(error))
}

impl<'r, 'a> Episodes<'r, 'a> {
    fn add_last_of(&mut self, events: &[&'r Reading<'a>], run: &Run) {
        let episodes = split(events);
        let is_fatal = |episode: &&[&Reading]| {
            (episode.iter()).any(|event| run.survival(event, episode).is_none())
        };
        let last = episodes.iter().rposition(is_fatal);
        for episode in &episodes[last.map_or(0, |last| last + 1)..] {
            let reasons = episode
                .iter()
                .filter_map(|&event| Some((event, run.survival(event, episode)?)));
            self.survived.extend(reasons);
        }
        let Some(last) = last else {
            return;
        };
        let mut first = last;
        while first > 0 && is_the_tail_of(episodes[first], episodes[first - 1]) {
            let before = episodes[first - 1].last();
            self.work_went_on |= before.is_some_and(|event| {
                has_worked(event.found.progress, episodes[first][0].found.progress)
            });
            first -= 1;
        }
        let final_event = episodes[last].last();
        self.work_went_on |=
            final_event.is_some_and(|event| has_worked(event.found.progress, run.end));
        self.earlier.extend(episodes[..first].concat());
        let failure = episodes[first..=last].concat();
        let is_past =
            |event: &Reading| final_event.is_some_and(|last| was_left_behind(event, last));
        (self.events).extend(failure.into_iter().filter(|event| !is_past(event)));
    }
}

/// An error that is no known cause, and that work followed, is no candidate for what went wrong later.
fn was_left_behind(event: &Reading, last: &Reading) -> bool {
    let between = last.found.progress.since(event.found.progress);
    let was_caught =
        event.form() == Form::Traceback && last.is_unknown_error() && last.ends_its_process();
    !event.is_sure()
        && !event.ends_its_process()
        && event.stage() != Stage::Build
        && (event.is_unknown_error() && shows_work(event, between)
            || was_caught && between.steps > 0)
}

/// Wrappers and vague errors alone belong to something earlier in the same run.
fn is_the_tail_of(tail: &[&Reading], before: &[&Reading]) -> bool {
    let Some((previous, next)) = before.last().zip(tail.first()) else {
        return false;
    };
    let between = next.found.progress.since(previous.found.progress);
    let is_build = |event: &&Reading| event.stage() == Stage::Build;
    let has_died = before.iter().any(|event| event.ends_its_process());
    let only_follows =
        |event: &&Reading| event.is_symptom_of_kind(SymptomKind::Wrapper) || event.is_vague();
    tail.iter().all(only_follows)
        && between.starts == 0
        && (has_died
            || between.finished_runs == 0
                && (before.iter().any(|event| event.is_stated_cause())
                    || before.iter().any(is_build) && tail.iter().any(is_build)))
}

fn has_worked(from: Progress, to: Progress) -> bool {
    let between = to.since(from);
    between.steps >= MANY_STEPS && between.bytes > OUTPUT_BUFFER_BYTES
}

/// Whether an error at `later` is of another episode. That does not say that the event was survived.
fn is_over(event: &Reading, later: Progress) -> bool {
    let between = later.since(event.found.progress);
    let is_plain = event.found.tone != Tone::Error;
    between.starts > 0
        || between.finished_runs > 0
        || between.finished_builds > 0 && (event.stage() == Stage::Build || is_plain)
        || has_worked(event.found.progress, later)
        || is_plain && event.symptom().is_none() && between.steps >= MANY_STEPS
}

/// Jobs append to one file with no banner. After a process has died, a first error is a new job's
/// if the text has begun anew, or if a launcher's last word lies far back.
fn is_another_job(episode: &[&Reading], next: &Reading) -> bool {
    let is_real = next.is_sure() || next.is_unknown_error() && !next.sign.weak;
    let ended = episode
        .iter()
        .rfind(|event| event.ends_its_process() && event.stage() != Stage::Build);
    let is_past = |ended: &&Reading| {
        let between = next.found.progress.since(ended.found.progress);
        between.reopenings > 0 || ended.is_terminal() && between.bytes > OUTPUT_BUFFER_BYTES
    };
    is_real && next.follows().is_none() && ended.is_some_and(is_past)
}

fn split<'e, 'r, 'a>(events: &'e [&'r Reading<'a>]) -> Vec<&'e [&'r Reading<'a>]> {
    let (mut episodes, mut start) = (Vec::new(), 0);
    for (at, pair) in (1..).zip(events.windows(2)) {
        let recent = &events[start.max(at - RECENT_EVENTS.min(at))..at];
        if is_over(pair[0], pair[1].found.progress) || is_another_job(recent, pair[1]) {
            episodes.push(&events[std::mem::replace(&mut start, at)..at]);
        }
    }
    episodes.extend(events.get(start..).filter(|rest| !rest.is_empty()));
    episodes
}
