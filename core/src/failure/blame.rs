//! Among the errors of one failure, the one that caused the others.

use std::cmp::Reverse;

use super::peers::Peers;
use super::reading::Reading;
use super::survival::FEW_STEPS;
use crate::model::diagnosis::Confidence;
use crate::rules::Tone;
use crate::rules::format::{Role, Stage, SymptomKind};
use crate::rules::marker_format::Form;
use crate::scan::Log;

/// A fall-back with no more lines than this after it is what the user came about.
const LINES_AFTER_A_FINAL_FALLBACK: u64 = 30;
/// The longest chain of causes that explain one another.
const MAX_CHAIN: usize = 4;

#[derive(Clone, Copy)]
pub(crate) enum Blame<'r, 'a> {
    Cause(&'r Reading<'a>),
    UnknownError(&'r Reading<'a>),
    /// Only symptoms and possible causes.
    Unclear,
    Nothing,
}

/// `warnings` are the causes' signs that are no failure themselves, from anywhere in the input.
pub(super) fn assign<'r, 'a>(
    logs: &[Log],
    events: &[&'r Reading<'a>],
    peers: &Peers,
    warnings: &[&'r Reading<'a>],
) -> Blame<'r, 'a> {
    let sure_of = |readings: &[&'r Reading<'a>]| -> Vec<&'r Reading<'a>> {
        readings
            .iter()
            .copied()
            .filter(|reading| reading.is_sure())
            .collect()
    };
    let (sure, sure_warnings) = (sure_of(events), sure_of(warnings));
    let explainers = [sure.clone(), sure_warnings.clone()].concat();
    let roots: Vec<&Reading> = sure
        .into_iter()
        .filter(|cause| !is_consequence(cause, peers))
        .collect();
    if let Some(first) = best(&roots) {
        return Blame::Cause(deepest(first, &explainers));
    }
    if let Some(error) = first_unknown_error(events, peers) {
        return Blame::UnknownError(error);
    }
    let explaining = sure_warnings
        .iter()
        .copied()
        .filter(|warning| match events {
            [] => is_final_fallback(warning, logs),
            _ => peers.any(warning, &|event| warning.explains(event)),
        });
    match best(&explaining.collect::<Vec<_>>()) {
        Some(warning) => Blame::Cause(deepest(warning, &explainers)),
        None if events.is_empty() => Blame::Nothing,
        None => Blame::Unclear,
    }
}

/// Where a person says that something failed and no output does, they mean the fall-back or the certain fault that a warning shows.
pub(super) fn of_a_complaint<'r, 'a>(warnings: &[&'r Reading<'a>]) -> Blame<'r, 'a> {
    let is_fallback = |warning: &&Reading| {
        warning.is_sure()
            && (warning.sign.role == Role::Fallback || warning.confidence == Confidence::Certain)
    };
    let fallbacks: Vec<&Reading> = warnings.iter().copied().filter(is_fallback).collect();
    best(&fallbacks).map_or(Blame::Unclear, Blame::Cause)
}

/// The earliest, since errors cascade; on one line, the surest and most specific.
pub(super) fn best<'r, 'a>(causes: &[&'r Reading<'a>]) -> Option<&'r Reading<'a>> {
    causes.iter().copied().min_by_key(|cause| {
        let is_passing_remark =
            cause.found.tone != Tone::Error && cause.confidence < Confidence::Certain;
        let specificity = cause.sign.when.len() + usize::from(!cause.sign.near.is_empty());
        let has_own_fix = !cause.sign.fixes.is_empty();
        (
            is_passing_remark,
            cause.log,
            cause.found.row,
            Reverse((cause.confidence, has_own_fix, specificity)),
        )
    })
}

fn deepest<'r, 'a>(mut cause: &'r Reading<'a>, explainers: &[&'r Reading<'a>]) -> &'r Reading<'a> {
    for _ in 0..MAX_CHAIN {
        let is_deeper = |other: &&Reading| {
            other.explains(cause) && (!cause.explains(other) || other.precedes(cause))
        };
        match best(
            &explainers
                .iter()
                .copied()
                .filter(is_deeper)
                .collect::<Vec<_>>(),
        ) {
            Some(deeper) => cause = deeper,
            None => break,
        }
    }
    cause
}

/// Whether a cause that `follows` other failures has one to follow.
pub(crate) fn is_consequence(cause: &Reading, peers: &Peers) -> bool {
    let Some(stage) = cause.follows() else {
        return false;
    };
    peers.any(cause, &|other| {
        let follows_too = other.follows().is_some();
        // Files have no order, so there a failure that follows nothing comes first.
        let is_earlier = other.precedes(cause) || other.log != cause.log && !follows_too;
        // A job's script goes on after a bare message, so that is not why the scheduler ended it.
        let is_passing = other.form() == Form::Message
            && cause.form() == Form::Exit
            && cause.confidence == Confidence::Certain;
        let is_real = other.is_sure()
            || other.is_unknown_error() && !other.sign.weak && !is_passing
            || other.is_symptom_of_kind(SymptomKind::Opaque);
        is_earlier
            && other.owner != cause.owner
            && !cause.explains(other)
            && match stage {
                Stage::Any => is_real,
                stage => other.stage() == stage && (is_real || other.sign.closes),
            }
    })
}

/// The innermost error that no rule knows, unless it only follows from something unexplained.
fn first_unknown_error<'r, 'a>(
    events: &[&'r Reading<'a>],
    peers: &Peers,
) -> Option<&'r Reading<'a>> {
    let closes = |event: &Reading| {
        event.sign.closes
            || event.is_symptom_of_kind(SymptomKind::Opaque)
            || event.cause().is_some()
    };
    let has_a_first_error = events
        .iter()
        .any(|event| closes(event) && !event.sign.closes);
    let errors = events.iter().copied().filter(|error| {
        error.is_unknown_error()
            && !(error.sign.weak && (has_a_first_error || error.gives_no_reason()))
            && !(peers.in_file_of(error).iter()).any(|event| closes(event) && event.precedes(error))
    });
    errors.min_by_key(|error| error.sign.weak)
}

fn is_final_fallback(warning: &Reading, logs: &[Log]) -> bool {
    let (then, end) = (warning.found.progress, logs[warning.log].end);
    let worked_elsewhere = (logs.iter().enumerate())
        .any(|(index, log)| index != warning.log && log.end.steps >= FEW_STEPS);
    warning.sign.role == Role::Fallback
        && warning.found.lines_after <= LINES_AFTER_A_FINAL_FALLBACK
        && end.steps - then.steps < FEW_STEPS
        && end.finished_runs == then.finished_runs
        && (warning.stage() != Stage::Build || end.finished_builds == then.finished_builds)
        && !worked_elsewhere
}
