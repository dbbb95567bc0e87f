//! Which errors ended the run, and which of them caused the others.

mod blame;
mod episodes;
mod peers;
mod reading;

pub(crate) use blame::{Blame, is_consequence};
pub(crate) use reading::Reading;

use crate::scan::Log;
use episodes::Episodes;
use peers::Peers;

pub(crate) struct Failure<'r, 'a> {
    /// The errors of each file's last failure, in the order of the input.
    pub events: Vec<&'r Reading<'a>>,
    /// The errors of earlier runs.
    pub earlier: Vec<&'r Reading<'a>>,
    /// Work went on after the cause, so it may not be what ended the run.
    pub work_went_on: bool,
    /// The causes' signs that are no failure themselves.
    pub warnings: Vec<&'r Reading<'a>>,
    pub peers: Peers<'r, 'a>,
    pub blame: Blame<'r, 'a>,
}

pub(crate) fn find<'r, 'a>(logs: &[Log], readings: &'r [Reading<'a>]) -> Failure<'r, 'a> {
    let Episodes {
        events,
        earlier,
        work_went_on,
    } = episodes::find(logs, readings);
    let is_warning = |reading: &&Reading| reading.cause().is_some() && !reading.is_failure();
    let warnings: Vec<&Reading> = readings.iter().filter(is_warning).collect();
    let peers = Peers::among(&events);
    let blame = blame::assign(logs, &events, &peers, &warnings);
    Failure {
        events,
        earlier,
        work_went_on,
        warnings,
        peers,
        blame,
    }
}
