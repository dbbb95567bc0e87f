//! Where the nodes of a cluster differ. Only what should be the same counts: not free memory, nor a job's GPUs.

use std::collections::{BTreeMap, BTreeSet};

use super::{Machine, health};
use crate::model::printable;
use crate::model::report::{Difference, NodeValue, VendorError};

const MAX_DIFFERENCES: usize = 40;
const NONE: &str = "none";
const MAX_NAMES: usize = 4;
/// A scheduler sets these for each node.
const PER_NODE_VARIABLES: [&str; 2] = ["CUDA_VISIBLE_DEVICES", "NVIDIA_VISIBLE_DEVICES"];

/// A report's traits, the most telling first.
fn traits(machine: &Machine) -> Vec<(String, String)> {
    let (report, facts) = (&machine.found.report, &machine.evidence.facts);
    let mut traits = Vec::new();
    let mut add = |what: &str, value: Option<String>| {
        traits.push((printable(what), printable(value.as_deref().unwrap_or(NONE))));
    };
    let mut models = BTreeMap::new();
    for gpu in &report.gpus {
        *models.entry(&gpu.name).or_insert(0) += 1;
    }
    let models = models
        .iter()
        .map(|(name, count)| format!("{count} x {name}"));
    add("GPUs", models.reduce(|all, next| format!("{all}, {next}")));
    if let Some(driver) = &report.driver {
        let message = |error: &VendorError| error.message.clone();
        add("driver", driver.version.clone());
        add("CUDA's error", driver.cuda.error.as_ref().map(message));
        add("NVML's error", driver.nvml.error.as_ref().map(message));
        add(
            "GPUs that CUDA sees",
            driver.cuda.device_count.map(|count| count.to_string()),
        );
    }
    add(
        "failed launch",
        health::failed_launch(report).map(|launch| launch.what),
    );
    let errors = ["probe.hardware_error", "probe.hidden_hardware_error"];
    let error = errors.into_iter().find_map(|name| facts.value(name));
    add("hardware error", error.map(str::to_owned));
    let links = report
        .gpus
        .iter()
        .filter_map(|gpu| Some(u64::from(gpu.nvlink.as_ref()?.active)));
    add(
        "active NVLinks",
        links.reduce(|a, b| a + b).map(|count| count.to_string()),
    );
    let modes: BTreeSet<&str> = report
        .gpus
        .iter()
        .flat_map(|gpu| gpu.compute_mode.as_deref())
        .collect();
    add(
        "compute mode",
        modes
            .into_iter()
            .map(str::to_owned)
            .reduce(|all, next| format!("{all}, {next}")),
    );
    add(
        "MIG",
        report
            .gpus
            .iter()
            .any(|gpu| gpu.mig == Some(true))
            .then(|| "enabled".into()),
    );
    if let Some(toolchain) = &report.toolchain {
        add(
            "toolkit",
            toolchain
                .chosen()
                .and_then(|toolkit| toolkit.version.clone()),
        );
        for (what, compiler) in [
            ("C compiler", &toolchain.cc),
            ("C++ compiler", &toolchain.cxx),
        ] {
            let compiler = compiler.as_ref();
            add(
                what,
                compiler.and_then(|it| {
                    Some(format!("{} {}", it.family.as_ref()?, it.version.as_ref()?))
                }),
            );
        }
        add(
            "nvcc's build",
            Some(toolchain.nvcc_fused_adam.status.name().into()),
        );
        add(
            "Triton's stub",
            Some(toolchain.triton_stub.status.name().into()),
        );
    }
    if let Some(python) = &report.python {
        add("Python", python.version.clone());
        add(
            "PyTorch's CUDA",
            python.torch.as_ref().and_then(|torch| torch.cuda.clone()),
        );
        for (name, version) in &python.packages {
            add(name, Some(version.clone()));
        }
    }
    if let Some(host) = &report.host {
        add("distribution", host.distribution.clone());
        add("kernel", host.kernel.clone());
        add("glibc", host.glibc.clone());
    }
    for (name, value) in &report.environment {
        add(
            name,
            (!PER_NODE_VARIABLES.contains(&name.as_str())).then(|| value.clone()),
        );
    }
    traits
}

/// `a, b, c, d and 3 more`.
pub(crate) fn list(names: &[String]) -> String {
    match names.split_at_checked(MAX_NAMES) {
        Some((shown, rest @ [_, ..])) => format!("{} and {} more", shown.join(", "), rest.len()),
        _ => names.join(", "),
    }
}

pub(super) fn differences(nodes: &[Machine]) -> Vec<Difference> {
    let traits: Vec<_> = nodes.iter().map(traits).collect();
    let by_name: Vec<BTreeMap<_, _>> = traits
        .iter()
        .map(|own| own.iter().map(|(what, value)| (what, value)).collect())
        .collect();
    let mut seen = BTreeSet::new();
    let names = traits
        .iter()
        .flatten()
        .map(|(what, _)| what)
        .filter(|what| seen.insert(*what));
    let compare = |what: &String| {
        let mut values: Vec<NodeValue> = Vec::new();
        for (node, own) in nodes.iter().zip(&by_name) {
            let value = own.get(what).map_or(NONE, |value| value.as_str());
            match values.iter_mut().find(|group| group.value == value) {
                Some(group) => group.nodes.push(node.name.clone()),
                None => values.push(NodeValue {
                    value: value.to_owned(),
                    nodes: vec![node.name.clone()],
                }),
            }
        }
        values.sort_by_key(|group| std::cmp::Reverse(group.nodes.len()));
        let clause = |group: &NodeValue| format!("{} on {}", group.value, list(&group.nodes));
        let (usual, odd) = values.split_first().filter(|(_, odd)| !odd.is_empty())?;
        let odd: Vec<String> = odd.iter().take(MAX_NAMES).map(clause).collect();
        Some(Difference {
            note: format!("{what}: {}, but {}.", odd.join("; "), clause(usual)),
            what: what.clone(),
            values,
        })
    };
    names.filter_map(compare).take(MAX_DIFFERENCES).collect()
}
