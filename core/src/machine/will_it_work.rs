//! The tables of what will work on a machine, and of its kernel launches.

use super::{MachineFault, health};
use crate::model::diagnosis::Confidence;
use crate::model::printable;
use crate::model::report::{Capability, KernelRow, Report, Works};
use crate::rules::Values;
use crate::rules::machine_format::{CapabilityRule, CaseRule};
use crate::scope::Scope;

pub(crate) fn capabilities(scope: &Scope, faults: &[MachineFault]) -> Vec<Capability> {
    let mut rows: Vec<Capability> = Vec::new();
    for CapabilityRule { id, title, case } in &scope.rules.machine.capability {
        let decided = case
            .iter()
            .find_map(|case| decide(scope, case, faults, &rows));
        let (works, reason, cause) =
            decided.unwrap_or((Works::Unknown, "The report does not say.".into(), None));
        rows.push(Capability {
            id: id.clone(),
            title: title.clone(),
            works,
            reason,
            cause,
        });
    }
    rows
}

fn decide(
    scope: &Scope,
    case: &CaseRule,
    faults: &[MachineFault],
    rows: &[Capability],
) -> Option<(Works, String, Option<String>)> {
    if !scope.allows(&case.when, &case.unless) {
        return None;
    }
    if let Some(id) = &case.needs {
        let row = rows
            .iter()
            .find(|row| row.id == *id && row.works != Works::Yes)?;
        return Some((
            row.works,
            format!("It needs \"{}\", above.", row.title),
            row.cause.clone(),
        ));
    }
    if let Some(works) = case.works {
        return Some((
            works,
            case.reason.as_ref()?.fill(scope)?,
            case.cause.clone(),
        ));
    }
    let fault = faults
        .iter()
        .find(|fault| case.blocked_by.contains(&fault.finding.cause))?;
    let works = if fault.finding.confidence == Confidence::Possible {
        Works::Unknown
    } else {
        Works::No
    };
    Some((
        works,
        fault.reason.clone(),
        Some(fault.finding.cause.clone()),
    ))
}

pub(crate) fn kernel_rows(report: &Report) -> Vec<KernelRow> {
    let rows = report.gpus.iter().enumerate().flat_map(|(position, gpu)| {
        gpu.kernels.named().map(|(kernel, result)| KernelRow {
            gpu: printable(&format!(
                "{} ({})",
                health::gpu_label(position, gpu),
                gpu.name
            )),
            kernel: kernel.to_owned(),
            status: result.status,
            detail: result.detail.as_deref().map(printable),
        })
    });
    rows.collect()
}
