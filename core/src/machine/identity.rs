//! Whether a report is from the machine and the environment that wrote the log.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use super::facts::size;
use crate::facts::Observation;
use crate::model::diagnosis::{Confidence, Origin};
use crate::model::report::{Gpu, Report};
use crate::model::{printable, value};
use crate::rules::machine_format::MismatchRule;
use crate::rules::{Owner, Rules, Values};
use crate::scan::Log;
use crate::scope::{self, Evidence, Scope};

/// Programs print a GPU's memory without what the driver and ECC take, or in decimal gigabytes.
const PRINTED_SHARE_OF_MEMORY: RangeInclusive<f64> = 0.85..=1.1;

/// What the logs say firmly, before any report is looked at.
pub(super) struct StatedFacts<'a> {
    rules: &'a Rules,
    observations: Vec<Observation>,
    /// The rules whose conditions on the logs hold.
    implied: Vec<&'a MismatchRule>,
}

/// The words and numbers of a GPU's name that tell it from others: `RTX4090` gives `rtx` and `4090`.
fn model(name: &str, brand_words: &[String]) -> BTreeSet<String> {
    let kind = |c: &char| (c.is_ascii_digit(), c.is_ascii_alphabetic());
    let letters: Vec<char> = name.to_lowercase().chars().collect();
    let runs = letters.chunk_by(|a, b| kind(a) == kind(b));
    let words = runs
        .filter(|run| run[0].is_ascii_alphanumeric())
        .map(String::from_iter);
    words
        .filter(|word| !brand_words.iter().any(|it| it.eq_ignore_ascii_case(word)))
        .collect()
}

fn has_capability(gpu: &Gpu, wanted: &str) -> bool {
    gpu.compute_capability
        .as_ref()
        .is_none_or(|own| value::same(own, wanted))
}

/// The causes that the logs show, at least as likely, before anything is blamed.
fn causes_shown<'a>(evidence: &Evidence<'a>) -> BTreeSet<&'a String> {
    let (rules, scope) = (evidence.rules, evidence.scope());
    let mut shown = BTreeSet::new();
    for found in evidence.logs.iter().flat_map(|log| &log.matches) {
        let owned = &rules.signs[found.sign];
        if let Owner::Cause(index) = owned.owner
            && !shown.contains(&rules.causes[index].id)
            && owned.sign.confidence != Some(Confidence::Possible)
            && (scope.with_match(found)).allows(&owned.sign.when, &owned.sign.unless)
        {
            shown.insert(&rules.causes[index].id);
        }
    }
    shown
}

impl<'a> StatedFacts<'a> {
    /// `given` are the facts that the user stated, or pasted back from an earlier diagnosis.
    pub fn of(rules: &'a Rules, logs: &[Log], given: &[Observation]) -> Self {
        let mut observations = scope::observe(rules, logs, &scope::seen_ids(rules, logs));
        observations.extend_from_slice(given);
        observations.retain(|observation| !observation.is_weak);
        let evidence = Evidence::gather(rules, logs, given.to_vec());
        let shown = causes_shown(&evidence);
        let is_implied = |rule: &&MismatchRule| {
            (rule.causes.is_empty() || rule.causes.iter().any(|id| shown.contains(id)))
                && evidence.scope().allows(&rule.log_when, &rule.log_unless)
        };
        Self {
            rules,
            observations,
            implied: rules.machine.mismatch.iter().filter(is_implied).collect(),
        }
    }

    fn is_called(&self, gpu: &Gpu, name: &str) -> bool {
        let [own, other] = [&gpu.name, name].map(|it| model(it, &self.rules.machine.brand_words));
        own.is_subset(&other) || other.is_subset(&own)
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
            let is_meant = names.iter().any(|name| self.is_called(gpu, name))
                || capabilities
                    .iter()
                    .any(|wanted| has_capability(gpu, wanted));
            (!is_meant, gpu.cuda_index.is_none(), gpu.cuda_index)
        });
        best.map_or(0, |(position, _)| position)
    }

    /// Each way in which the report contradicts the log. `own` and `scope` have the report's facts.
    pub fn contradictions(
        &self,
        report: &Report,
        own: &[Observation],
        scope: &Scope,
    ) -> Vec<String> {
        let is_called = |gpu: &Gpu, name: &str| self.is_called(gpu, name);
        let by_name =
            self.gpu_contradiction(report, "gpu", &[Origin::Log, Origin::Inventory], is_called);
        let by_rule = || {
            let mut fitting = (self.implied.iter()).filter(|it| scope.allows(&it.when, &it.unless));
            fitting.find_map(|rule| rule.text.fill(scope))
        };
        let by_capability =
            || self.gpu_contradiction(report, "compute_capability", &[Origin::Log], has_capability);
        let software = self.rules.machine.identity.iter().filter_map(|name| {
            let printed = self.values(name, &[Origin::Log]);
            let found = match own.iter().find(|observation| observation.name == *name) {
                Some(observation) => observation.fact.value.as_str(),
                None if self.rules.machine.required.contains(name) => {
                    report.python.as_ref()?.version.as_ref().map(|_| "none")?
                }
                None => return None,
            };
            let agrees = printed.iter().any(|value| value::same(value, found));
            let (label, printed) = (self.rules.fact_label(name)?, printed.last()?);
            (!agrees).then(|| format!("{label}: the log has {printed}, the report {found}"))
        });
        by_name
            .or_else(by_capability)
            .or_else(|| self.memory_contradiction(report))
            .or_else(by_rule)
            .into_iter()
            .chain(software)
            .chain(self.missing_modules(report, own))
            .collect()
    }

    fn memory_contradiction(&self, report: &Report) -> Option<String> {
        let stated = self.values("gpu_memory", &[Origin::Log]);
        let could_be = |gpu: &Gpu| {
            // A job may have had another share of the GPU than the probe.
            let is_divided = gpu.mig == Some(true) || gpu.mps == Some(true);
            let total = gpu.memory_total_mib.filter(|_| !is_divided);
            total.is_none_or(|mib| {
                let mut sizes = stated.iter().filter_map(|size| value::bytes(size));
                let total = mib as f64 * f64::from(1 << 20);
                sizes.any(|bytes| PRINTED_SHARE_OF_MEMORY.contains(&(bytes / total)))
            })
        };
        let found = size(report.gpus.first()?.memory_total_mib?);
        let (label, stated) = (self.rules.fact_label("gpu_memory")?, stated.last()?);
        let fits = report.gpus.iter().any(could_be);
        (!fits).then(|| format!("{label}: the log has {stated}, the report {found}"))
    }

    /// The modules that ran, by the log's frames, and that the report's Python does not have.
    fn missing_modules(&self, report: &Report, own: &[Observation]) -> Option<String> {
        let python = report.python.as_ref().filter(|it| it.version.is_some())?;
        let imported = self.values("imported_module", &[Origin::Log]);
        let missing = self
            .rules
            .machine
            .modules
            .iter()
            .filter(|(module, packages)| {
                imported.contains(&module.as_str())
                    && !packages.iter().any(|it| python.packages.contains_key(it))
                    && !own.iter().any(|fact| fact.name == **module)
            });
        let missing: Vec<String> = missing.map(|(module, _)| module.clone()).collect();
        let names = super::list(&missing);
        (!missing.is_empty())
            .then(|| format!("The log has frames in {names}, which the report's Python lacks"))
    }

    /// People name other machines too, so prose is no reason for doubt. It is worth a word, though.
    pub fn remark_on_prose(&self, report: &Report) -> Option<String> {
        let is_called = |gpu: &Gpu, name: &str| self.is_called(gpu, name);
        self.gpu_contradiction(report, "gpu", &[Origin::Prose], is_called)
    }

    fn gpu_contradiction(
        &self,
        report: &Report,
        fact: &str,
        origins: &[Origin],
        fits: impl Fn(&Gpu, &str) -> bool,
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
