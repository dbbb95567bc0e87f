//! Whether a program lived through an error. That needs evidence from the same program:
//! lines that merely follow prove nothing, and nor does the success of anything else.

use super::reading::Reading;
use crate::model::diagnosis::{Confidence, Survival};
use crate::model::value;
use crate::rules::format::{Stage, SymptomKind};
use crate::rules::marker_format::Form;
use crate::rules::{Owner, Tone};
use crate::scan::{ENOUGH_STEPS, Progress};

/// More steps than the other ranks print while one of them dies.
pub(super) const MANY_STEPS: u64 = ENOUGH_STEPS;
/// Enough steps to show that a plain message stopped nothing.
pub(super) const FEW_STEPS: u64 = 3;
/// More records than a program writes on its way out.
const MANY_ROUTINE_LINES: u64 = 8;

/// One file's readings, and how far the input got.
pub(super) struct Run<'r, 'a> {
    /// Its starts, finishes and symptoms that name a program, in the text's order.
    named: Vec<&'r Reading<'a>>,
    starts_and_finishes: Vec<&'r Reading<'a>>,
    pub end: Progress,
    /// This file shows no work, and another shows the program's own good end: it is the job's error stream.
    finished_elsewhere: bool,
}

impl<'r, 'a> Run<'r, 'a> {
    pub fn new(readings: &'r [Reading<'a>], end: Progress, finished_elsewhere: bool) -> Self {
        let is_marker = |reading: &&Reading| matches!(reading.owner, Owner::Start | Owner::Finish);
        Self {
            named: readings
                .iter()
                .filter(|reading| reading.program().is_some())
                .collect(),
            starts_and_finishes: readings.iter().filter(is_marker).collect(),
            end,
            finished_elsewhere,
        }
    }

    /// The evidence that the error was survived. `episode` has the errors around it.
    pub fn survival(&self, event: &Reading, episode: &[&Reading]) -> Option<Survival> {
        if self.was_run_again(event, episode) {
            return Some(Survival::Retried);
        }
        if self.was_built(event) {
            return Some(Survival::Built);
        }
        if later_cells_ran(event) {
            return Some(Survival::WentOn);
        }
        if event.ends_its_process() {
            return None;
        }
        let after = self.end.since(event.found.progress);
        if after.finished_runs > 0 || self.finished_elsewhere && !event.is_stated_cause() {
            return Some(Survival::Finished);
        }
        let is_retry = |later: &&Reading| !later.precedes(event) && later.says_it_retries();
        let retry_worked = event.is_vague() && after.steps > 0 && episode.iter().any(is_retry);
        let did_without =
            event.is_vague() && event.says_it_falls_back() && event.found.lines_after > 0;
        (retry_worked || did_without || shows_work(event, after)).then_some(Survival::WentOn)
    }

    /// Whether the same program was started again, and then got somewhere.
    fn was_run_again(&self, event: &Reading, episode: &[&Reading]) -> bool {
        let markers = self.starts_and_finishes.iter();
        let starts = markers
            .filter(|marker| marker.owner == Owner::Start && marker.sign.stage != Stage::Build);
        let mut later = starts.clone().filter(|start| event.precedes(start));
        later.any(|again| {
            let repeats = |start: &&Reading| {
                start.precedes(event)
                    && start.found.sign == again.found.sign
                    && start.program() == again.program()
            };
            let mut frames = episode.iter().flat_map(|event| event.frames());
            let is_same = starts.clone().any(repeats)
                || frames.any(|frame| Some(frame.file_name()) == again.program());
            let after = self.end.since(again.found.progress);
            is_same && (after.finishes() > 0 || after.steps >= MANY_STEPS)
        })
    }

    /// Whether the build that the error was printed in ended well.
    fn was_built(&self, event: &Reading) -> bool {
        let is_of_a_build = |reading: &&&Reading| reading.stage() == Stage::Build;
        let named = self.named.iter().filter(is_of_a_build);
        let begun =
            (named.clone()).rfind(|start| start.owner == Owner::Start && !event.precedes(start));
        let failed =
            (named.clone()).find(|wrapper| wrapper.symptom().is_some() && !wrapper.precedes(event));
        let markers = self.starts_and_finishes.iter().filter(is_of_a_build);
        let mut finishes =
            markers.filter(|marker| marker.owner == Owner::Finish && event.precedes(marker));
        finishes.any(|finish| match finish.program() {
            Some(built) => (begun.into_iter().chain(failed))
                .filter(|own| own.precedes(finish))
                .any(|own| own.program().is_some_and(|name| lists(built, name))),
            None => event.stage() == Stage::Build && !event.ends_its_process(),
        })
    }
}

/// A notebook's kernel outlives an interrupted cell, and a cell that only grumbled. Its user saw that, and ran others.
/// Cells that raised an error come last in the text, so this never clears one.
fn later_cells_ran(event: &Reading) -> bool {
    let lines = event.found.lines_after;
    event.is_in_a_notebook()
        && (event.is_symptom_of_kind(SymptomKind::Hang) && lines > 0
            || event.is_vague() && lines >= MANY_ROUTINE_LINES)
}

/// Whether a list such as `six-1.16.0 tile_ops-0.3` has the package.
fn lists(packages: &str, name: &str) -> bool {
    let name = value::plain(name);
    value::plain(packages)
        .split(' ')
        .filter_map(|one| one.strip_prefix(&name))
        .any(|rest| {
            rest.is_empty()
                || rest
                    .strip_prefix(['-', '='])
                    .is_some_and(|version| !version.starts_with(char::is_alphabetic))
        })
}

/// Whether what follows an error that its program may have handled is enough to show that it did.
pub(super) fn shows_work(event: &Reading, after: Progress) -> bool {
    let is_traceback = event.form() == Form::Traceback;
    if event.is_stated_cause() && !is_traceback && event.form() != Form::Record {
        // A job's output is often pasted below its errors, and a bare line does not show that it was caught.
        return false;
    }
    let is_emphatic = !event.is_vague()
        && (event.found.tone == Tone::Error || event.confidence == Confidence::Certain);
    let steps = if is_emphatic && after.said_finished == 0 {
        MANY_STEPS
    } else {
        FEW_STEPS
    };
    let routine = if after.said_finished == 0 {
        MANY_ROUTINE_LINES
    } else {
        FEW_STEPS
    };
    // A log that a person pastes below the error that they quote may well end before it.
    let is_quoted = event.found.tone == Tone::Sentence && event.cause().is_some();
    let routine_is_enough = event.is_vague()
        || !event.is_sure()
            && !is_quoted
            && (is_traceback || event.form() == Form::Record || !is_emphatic);
    after.steps >= steps || routine_is_enough && after.routine_lines.max(after.steps) >= routine
}
