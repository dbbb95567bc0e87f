//! Which errors ended the run. Healthy runs print errors too, and one file may hold several runs.

use super::reading::Reading;
use crate::model::diagnosis::Confidence;
use crate::rules::Tone;
use crate::rules::format::{Stage, SymptomKind};
use crate::scan::{Clock, ENOUGH_STEPS, Log};

/// More steps than the other ranks print while one of them dies.
const STEPS_OF_REAL_WORK: u64 = ENOUGH_STEPS;
/// Python flushes this much buffered output after its traceback, which is no sign of life.
const OUTPUT_BUFFER_BYTES: u64 = 8192;
/// Enough steps to show that a plain message stopped nothing.
pub(super) const FEW_STEPS: u64 = 3;
/// A vague error line is a failure only if the log ends about there.
const LAST_LINES: u64 = 6;

#[derive(Default)]
pub(super) struct Episodes<'r, 'a> {
    /// The errors of each file's last failure, in the order of the input.
    pub events: Vec<&'r Reading<'a>>,
    /// The errors of earlier runs.
    pub earlier: Vec<&'r Reading<'a>>,
    /// Work went on after the cause, so it may not be what ended the run.
    pub work_went_on: bool,
}

pub(super) fn find<'r, 'a>(logs: &[Log], readings: &'r [Reading<'a>]) -> Episodes<'r, 'a> {
    let mut failure = Episodes::default();
    let shows_work = |log: &Log| log.end.steps >= FEW_STEPS || log.end.finished_runs > 0;
    let working = logs.iter().filter(|log| shows_work(log)).count();
    for readings in readings.chunk_by(|a, b| a.log == b.log) {
        let log = &logs[readings[0].log];
        // A job's error file stops early when all goes well; its output file tells.
        let work_elsewhere = working > usize::from(shows_work(log));
        let events: Vec<&Reading> = (readings.iter())
            .filter(|reading| reading.is_failure())
            .filter(|reading| !is_claimed(reading, readings, log))
            .filter(|reading| !(work_elsewhere && reading.is_symptom_of_kind(SymptomKind::Hang)))
            .collect();
        failure.add_last_of(&events, log.end);
    }
    failure
}

/// Whether a general error is only another view of a line that a rule knows.
fn is_claimed(error: &Reading, readings: &[Reading], log: &Log) -> bool {
    if !error.found.is_claimed {
        return false;
    }
    let is_rule = |reading: &Reading| reading.cause().is_some() || reading.symptom().is_some();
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
    on_line.any(|other| is_rule(other) && other.is_failure())
        || read == matched
            && !readings
                .iter()
                .any(|other| is_rule(other) && other.shares_line_with(error))
}

impl<'r, 'a> Episodes<'r, 'a> {
    fn add_last_of(&mut self, events: &[&'r Reading<'a>], end: Clock) {
        let episodes: Vec<&[&Reading]> = events
            .chunk_by(|a, b| !is_over(a, b.found.clock) && !is_another_job(a, b))
            .collect();
        let Some(last) = episodes.iter().rposition(|episode| is_live(episode, end)) else {
            return;
        };
        // Wrappers alone are the tail of something earlier in the same run.
        let mut first = last;
        while first > 0 && episodes[first].iter().all(|event| is_only_a_wrapper(event)) {
            let (before, after) = (episodes[first - 1], episodes[first][0].found.clock);
            let Some(previous) = before
                .last()
                .filter(|event| event.found.clock.starts == after.starts)
            else {
                break;
            };
            if previous.found.clock.finished_runs < after.finished_runs {
                break;
            }
            let is_build = |event: &&Reading| event.stage() == Stage::Build;
            let is_decisive = |event: &&Reading| is_terminal(event) || is_stated_cause(event);
            let is_one_build = before.iter().any(is_build) && episodes[first].iter().any(is_build);
            if !is_one_build && !before.iter().any(is_decisive) {
                break;
            }
            self.work_went_on |= has_worked(previous.found.clock, after);
            first -= 1;
        }
        let final_event = episodes[last].last();
        self.work_went_on |= final_event.is_some_and(|event| has_worked(event.found.clock, end));
        self.earlier.extend(episodes[..first].concat());
        self.events.extend(episodes[first..=last].concat());
    }
}

fn is_only_a_wrapper(event: &Reading) -> bool {
    event.is_symptom_of_kind(SymptomKind::Wrapper) || event.is_unknown_error() && event.sign.weak
}

fn is_terminal(event: &Reading) -> bool {
    event.symptom().is_some_and(|symptom| symptom.terminal)
}

/// A known cause, printed as an error.
fn is_stated_cause(event: &Reading) -> bool {
    event.is_sure() && event.found.tone == Tone::Error
}

fn has_worked(from: Clock, to: Clock) -> bool {
    to.steps - from.steps >= STEPS_OF_REAL_WORK && to.bytes - from.bytes > OUTPUT_BUFFER_BYTES
}

/// Whether the work that the event belongs to ended well before `later`.
fn has_finished(event: &Reading, later: Clock) -> bool {
    let then = event.found.clock;
    let is_part_of_a_build = event.stage() == Stage::Build || event.found.tone != Tone::Error;
    later.finished_runs > then.finished_runs
        || is_part_of_a_build && later.finished_builds > then.finished_builds
}

/// Whether what comes at `later` is a new story.
fn is_over(event: &Reading, later: Clock) -> bool {
    let then = event.found.clock;
    let is_plain = event.found.tone != Tone::Error && event.symptom().is_none();
    later.starts > then.starts
        || has_finished(event, later)
        || has_worked(then, later)
        || is_plain && later.steps - then.steps >= STEPS_OF_REAL_WORK
}

/// Jobs append to one file with no banner. A first error long after a launcher's last word is a new one's.
fn is_another_job(event: &Reading, next: &Reading) -> bool {
    let is_real = next.is_sure() || next.is_unknown_error() && !next.sign.weak;
    is_terminal(event)
        && event.stage() != Stage::Build
        && is_real
        && next.follows().is_none()
        && next.found.clock.bytes - event.found.clock.bytes > OUTPUT_BUFFER_BYTES
}

fn is_live(episode: &[&Reading], end: Clock) -> bool {
    episode.iter().any(|event| {
        let then = event.found.clock;
        let (finished, worked) = (has_finished(event, end), has_worked(then, end));
        let steps = end.steps - then.steps;
        let ran_again = end.starts > then.starts && (finished || steps >= STEPS_OF_REAL_WORK);
        if is_terminal(event) {
            !ran_again
        } else if finished || ran_again {
            false
        } else if event.is_unknown_error() && event.sign.weak {
            event.found.lines_after <= LAST_LINES && steps < FEW_STEPS
        } else if is_stated_cause(event) {
            true
        } else if event.found.tone == Tone::Error || event.confidence == Confidence::Certain {
            !worked
        } else {
            steps < FEW_STEPS
        }
    })
}
