//! A report's fields as the facts that rules know. `rules/facts/probe.toml` explains each `probe.` one.

mod hardware;
mod software;

use crate::facts::Observation;
use crate::input::embedded_reports::Found;
use crate::model::diagnosis::{Origin, Quote};
use crate::model::printable;
use crate::rules::Rules;

const MAX_VALUE_BYTES: usize = 300;

struct Reader<'a> {
    rules: &'a Rules,
    found: &'a Found,
    observations: Vec<Observation>,
}

/// `gpu` is the position of the GPU that the facts are about.
pub(super) fn observe(rules: &Rules, found: &Found, gpu: usize) -> Vec<Observation> {
    let report = &found.report;
    let mut reader = Reader {
        rules,
        found,
        observations: Vec::new(),
    };
    reader.all_gpus();
    report.gpus.get(gpu).inspect(|one| reader.gpu(gpu, one));
    report.driver.iter().for_each(|it| reader.driver(it));
    report.toolchain.iter().for_each(|it| reader.toolchain(it));
    report.python.iter().for_each(|it| reader.python(it));
    report.host.iter().for_each(|it| reader.host(it));
    let hidden = report.environment.get("CUDA_VISIBLE_DEVICES");
    let hidden = hidden.map(|value| format!("\"{value}\""));
    reader.add(
        "probe.visible_devices",
        "/environment/CUDA_VISIBLE_DEVICES",
        hidden,
    );
    reader.observations
}

pub(super) fn size(mib: u64) -> String {
    match mib {
        ..1024 => format!("{mib} MiB"),
        _ => format!("{} GiB", (mib as f64 / 102.4).round() / 10.0),
    }
}

impl Reader<'_> {
    fn add(&mut self, name: &str, pointer: &str, value: Option<impl ToString>) {
        let quote = value.as_ref().and_then(|_| self.found.quote(pointer));
        self.add_quoted(name, quote, value);
    }

    fn add_quoted(&mut self, name: &str, quote: Option<Quote>, value: Option<impl ToString>) {
        let Some((declared, value)) = self.rules.facts.get(name).zip(value) else {
            return;
        };
        let value = value.to_string();
        let value = printable(&value[..value.floor_char_boundary(MAX_VALUE_BYTES)]);
        let Some(value) = declared.kind.normalise(&value) else {
            return;
        };
        let mut observation = Observation::new(name, &value, Origin::Probe);
        observation.quote = quote;
        observation.fact.file = Some(self.found.file.clone());
        observation.fact.line = observation.quote.as_ref().map(|quote| quote.line);
        self.observations.push(observation);
    }
}
