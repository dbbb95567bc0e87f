//! Whether a report is from the machine and the environment that wrote the log.

use std::collections::BTreeSet;

use crate::facts::Observation;
use crate::model::diagnosis::Origin;
use crate::model::report::{Gpu, Report};
use crate::model::{printable, value};
use crate::rules::Rules;
use crate::scan::Log;
use crate::scope;

/// What the logs say firmly, before any report is looked at.
pub(super) struct StatedFacts<'a> {
    rules: &'a Rules,
    observations: Vec<Observation>,
}

/// The words and numbers of a GPU's name that tell it from others: `RTX4090` gives `rtx` and `4090`.
fn model(name: &str) -> BTreeSet<String> {
    let kind = |c: &char| (c.is_ascii_digit(), c.is_ascii_alphabetic());
    let letters: Vec<char> = name.to_lowercase().chars().collect();
    let runs = letters.chunk_by(|a, b| kind(a) == kind(b));
    let words = runs
        .filter(|run| run[0].is_ascii_alphanumeric())
        .map(String::from_iter);
    words
        .filter(|word| !["nvidia", "geforce", "tesla"].contains(&word.as_str()))
        .collect()
}

fn is_called(gpu: &Gpu, name: &str) -> bool {
    let (own, other) = (model(&gpu.name), model(name));
    own.is_subset(&other) || other.is_subset(&own)
}

fn has_capability(gpu: &Gpu, wanted: &str) -> bool {
    gpu.compute_capability
        .as_ref()
        .is_none_or(|own| value::same(own, wanted))
}

impl<'a> StatedFacts<'a> {
    /// `given` are the facts that the user stated, or pasted back from an earlier diagnosis.
    pub fn of(rules: &'a Rules, logs: &[Log], given: &[Observation]) -> Self {
        let mut observations = scope::observe(rules, logs, &scope::seen_ids(rules, logs));
        observations.extend_from_slice(given);
        observations.retain(|observation| !observation.is_weak);
        Self {
            rules,
            observations,
        }
    }

    fn values(&self, name: &str, origins: &[Origin]) -> Vec<&str> {
        let stated = self.observations.iter().filter(|it| it.name == name);
        let stated = stated.filter(|it| origins.contains(&it.fact.origin));
        stated.map(|it| it.fact.value.as_str()).collect()
    }

    /// The position of the GPU that the log is about; or else of the first that CUDA sees.
    pub fn gpu_in(&self, report: &Report) -> usize {
        let (names, capabilities) = (
            self.values("gpu", &[Origin::Log]),
            self.values("compute_capability", &[Origin::Log]),
        );
        let best = report.gpus.iter().enumerate().min_by_key(|(_, gpu)| {
            let is_meant = names.iter().any(|name| is_called(gpu, name))
                || capabilities
                    .iter()
                    .any(|wanted| has_capability(gpu, wanted));
            (!is_meant, gpu.cuda_index.is_none(), gpu.cuda_index)
        });
        best.map_or(0, |(position, _)| position)
    }

    /// Each way in which the report contradicts the log. `own` are the report's facts.
    pub fn contradictions(&self, report: &Report, own: &[Observation]) -> Vec<String> {
        let by_name =
            self.gpu_contradiction(report, "gpu", &[Origin::Log, Origin::Inventory], is_called);
        let by_capability =
            || self.gpu_contradiction(report, "compute_capability", &[Origin::Log], has_capability);
        let software = self.rules.machine.identity.iter().filter_map(|name| {
            let printed = self.values(name, &[Origin::Log]);
            let found = match own.iter().find(|observation| observation.name == *name) {
                Some(observation) => observation.fact.value.as_str(),
                // Any other package may be missing because the log is that of its installation.
                None if name == "torch" && report.python.as_ref()?.version.is_some() => "none",
                None => return None,
            };
            let agrees = printed.iter().any(|value| value::same(value, found));
            let (label, printed) = (self.rules.fact_label(name)?, printed.last()?);
            (!agrees).then(|| format!("{label}: the log has {printed}, the report {found}"))
        });
        by_name
            .or_else(by_capability)
            .into_iter()
            .chain(software)
            .collect()
    }

    /// People name other machines too, so prose is no reason for doubt. It is worth a word, though.
    pub fn remark_on_prose(&self, report: &Report) -> Option<String> {
        self.gpu_contradiction(report, "gpu", &[Origin::Prose], is_called)
    }

    fn gpu_contradiction(
        &self,
        report: &Report,
        fact: &str,
        origins: &[Origin],
        fits: fn(&Gpu, &str) -> bool,
    ) -> Option<String> {
        let stated = self.values(fact, origins);
        let could_be =
            |gpu: &Gpu| gpu.error.is_some() || stated.iter().any(|value| fits(gpu, value));
        // A broken driver lists no GPU, though one is there.
        let has_unlisted = report.driver.as_ref().is_some_and(|driver| {
            driver.version.is_some()
                || driver
                    .pci_devices
                    .as_ref()
                    .is_some_and(|cards| !cards.is_empty())
        });
        let found = match report.gpus.first() {
            _ if report.gpus.iter().any(could_be) => return None,
            None if has_unlisted => return None,
            None => "no GPU".to_owned(),
            Some(gpu) => printable(&gpu.name),
        };
        let (label, stated) = (self.rules.fact_label(fact)?, stated.last()?);
        Some(format!("{label}: the log has {stated}, the report {found}"))
    }
}
