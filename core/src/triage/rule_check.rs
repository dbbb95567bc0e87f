//! Checks rule files against the engine: the names that they use, and their examples.

use crate::model::diagnosis::{Confidence, Diagnosis, Verdict};
use crate::rules::format::{Example, Role};
use crate::rules::load::{check_limits, written_sources};
use crate::rules::marker_format::Markers;
use crate::rules::regex::{Regex, plain_syntax};
use crate::rules::{OwnedSign, Owner, RuleError, RuleErrors, RuleFile, Rules, Source};
use crate::scan::scan_text;
use crate::scope::{Evidence, is_computed};
use crate::{advice, failure};

/// What `Rules::check` went through.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Checked {
    pub files: usize,
    pub examples: usize,
}

impl Rules {
    /// The built-in rules with these files added. A file replaces the built-in one of its name.
    pub fn with_files(files: Vec<RuleFile>) -> Result<Self, RuleErrors> {
        Self::load_with(files, is_computed)
    }

    /// Validates these files and runs their examples, beside the built-in rules.
    /// With no files, checks the built-in rules themselves.
    pub fn check(files: &[RuleFile]) -> Result<Checked, RuleErrors> {
        check_limits(files)?;
        let sources = written_sources(files);
        let is_wanted = |source: &Source| files.is_empty() || source.is_custom();
        let rules = Self::load(&sources)?;
        let mut errors = rules
            .validate(&sources, is_wanted, is_computed)
            .err()
            .map_or(Vec::new(), |e| e.0);
        let mut checked = Checked {
            files: 0,
            examples: 0,
        };
        for source in sources.iter().filter(|source| is_wanted(source)) {
            checked.files += 1;
            if errors.iter().any(|error| error.file == source.path) {
                continue;
            }
            for (text, outcome) in rules.run_examples(source) {
                checked.examples += 1;
                errors.extend(outcome.err().map(|why| failed(source, &text, &why)));
            }
        }
        errors
            .is_empty()
            .then_some(checked)
            .ok_or(RuleErrors(errors))
    }

    fn run_examples(&self, source: &Source) -> Vec<(String, Result<(), String>)> {
        let mut outcomes = Vec::new();
        let signs = self.signs.iter().enumerate();
        for (index, OwnedSign { sign, .. }) in signs.filter(|(_, sign)| sign.path == source.path) {
            let hits = sign
                .hits
                .iter()
                .map(|hit| (hit.text().to_owned(), self.hit(index, hit)));
            outcomes.extend(hits);
            outcomes.extend(
                sign.misses
                    .iter()
                    .map(|miss| (miss.clone(), self.miss(index, miss))),
            );
        }
        let markers = (source.kind() == "markers").then(|| source.parse::<Markers>().ok());
        for (pattern, hits, misses) in markers.flatten().iter().flat_map(Markers::line_patterns) {
            let regex = Regex::new(pattern, plain_syntax());
            for (texts, wanted, why) in [(hits, true, NOT_FOUND), (misses, false, FOUND)] {
                outcomes.extend(texts.iter().map(|text| {
                    let found = regex.as_ref().is_ok_and(|regex| {
                        regex.searcher().earliest_end(text.as_bytes()).is_some()
                    });
                    (text.clone(), require(found == wanted, why))
                }));
            }
        }
        outcomes
    }

    /// Whether the sign counts in this text, and the text's diagnosis.
    fn try_sign(&self, sign: usize, text: &str) -> (bool, Diagnosis) {
        let logs = [scan_text(self, "example", text)];
        let evidence = Evidence::gather(self, &logs, Vec::new());
        let readings = evidence.readings();
        let counts =
            logs[0].counted[sign] || readings.iter().any(|reading| reading.found.sign == sign);
        let failure = failure::find(&logs, &readings);
        (counts, advice::conclude(&evidence, &readings, &failure))
    }

    fn miss(&self, sign: usize, text: &str) -> Result<(), String> {
        require(!self.try_sign(sign, text).0, FOUND)
    }

    fn hit(&self, index: usize, example: &Example) -> Result<(), String> {
        let (counts, diagnosis) = self.try_sign(index, example.text());
        require(counts, NOT_FOUND)?;
        let OwnedSign { owner, sign, .. } = &self.signs[index];
        let first = diagnosis.findings.first();
        let got = format!(
            "it is {} {}",
            diagnosis.verdict.name(),
            first.map_or("", |f| &f.cause)
        );
        match *owner {
            Owner::Cause(cause) if sign.role != Role::Hint => {
                let id = &self.causes[cause].id;
                let own = diagnosis
                    .findings
                    .iter()
                    .find(|finding| finding.cause == *id);
                let leads = diagnosis.verdict != Verdict::Diagnosed || first == own;
                require(own.is_some() && leads, &got)?;
                require(
                    own.is_some_and(|own| !own.fixes.is_empty()),
                    "no fix applies",
                )?;
                let is_sure = sign.confidence != Some(Confidence::Possible)
                    && sign.when.is_empty()
                    && !sign.weak;
                require(!is_sure || diagnosis.verdict == Verdict::Diagnosed, &got)?;
            }
            Owner::Symptom(_) => require(diagnosis.verdict == Verdict::Undetermined, &got)?,
            Owner::Error if sign.weak => require(diagnosis.verdict != Verdict::NoFailure, &got)?,
            Owner::Error => require(diagnosis.verdict == Verdict::Unrecognised, &got)?,
            Owner::Noise => require(diagnosis.verdict == Verdict::NoFailure, &got)?,
            _ => {}
        }
        let Example::Checked { text, facts, says } = example else {
            return require(
                *owner != Owner::Fact,
                "an extractor's example must state its `facts`",
            );
        };
        let logs = [scan_text(self, "example", text)];
        let evidence = Evidence::gather(self, &logs, Vec::new());
        for (name, wanted) in facts {
            let got = evidence.facts.value(name).unwrap_or("unknown");
            require(got == wanted, &format!("{name} is {got}, not {wanted}"))?;
        }
        let said = strings_of(&serde_json::to_value(&diagnosis).unwrap_or_default());
        says.iter().try_for_each(|phrase| {
            require(
                said.contains(phrase),
                &format!("the advice does not say `{phrase}`"),
            )
        })
    }
}

const NOT_FOUND: &str = "it is not found, or a condition or a noise rule cancels it";
const FOUND: &str = "it is found, but listed as a miss";

fn require(holds: bool, otherwise: &str) -> Result<(), String> {
    holds
        .then_some(())
        .ok_or_else(|| otherwise.trim().to_owned())
}

fn failed(source: &Source, example: &str, why: &str) -> RuleError {
    let start: String = example.trim().chars().take(70).collect();
    source.error_about(example, format!("example `{start}`: {why}"))
}

/// Every string of a diagnosis except the quoted log, which would say anything it was given.
fn strings_of(value: &serde_json::Value) -> String {
    match value {
        serde_json::Value::String(text) => format!("{text}\n"),
        serde_json::Value::Array(items) => items.iter().map(strings_of).collect(),
        serde_json::Value::Object(fields) if !fields.contains_key("text") => {
            fields.values().map(strings_of).collect()
        }
        _ => String::new(),
    }
}
