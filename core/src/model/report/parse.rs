//! Reads a report's JSON, and says what is wrong with it.

use serde_json::Value;
use serde_json::error::Category;

use super::{Report, SCHEMA};

/// More than any machine has, MIG instances included.
const MAX_GPUS: usize = 256;

/// Why a text is not a usable probe report.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ReportError {
    #[error("the probe report is empty; write one with `gputriage probe -o report.json`")]
    Empty,
    #[error(
        "this is too large for a probe report (over {} MiB); write one with `gputriage probe -o report.json`",
        Report::MAX_BYTES >> 20
    )]
    TooLarge,
    #[error(
        "the probe report is cut off after {lines} of its lines; copy it up to its last `}}`, or run `gputriage probe -o report.json` again"
    )]
    Truncated { lines: usize },
    #[error(
        "this is not a probe report: {reason}; write one with `gputriage probe -o report.json`"
    )]
    Foreign { reason: &'static str },
    #[error(
        "the probe report has format {schema}, and this gputriage reads format {SCHEMA}; update gputriage"
    )]
    Newer { schema: u64 },
    #[error("the probe report is damaged: {reason}; run `gputriage probe -o report.json` again")]
    Damaged { reason: String },
}

impl Report {
    /// Fifty times the size of a report of eight GPUs.
    pub const MAX_BYTES: usize = 1 << 20;

    /// Reads a text that is one report and nothing else.
    pub fn parse(text: &str) -> Result<Self, ReportError> {
        if text.len() > Self::MAX_BYTES {
            return Err(ReportError::TooLarge);
        }
        let text = text.trim_start_matches('\u{feff}').trim();
        let foreign = |reason| ReportError::Foreign { reason };
        if text.is_empty() {
            return Err(ReportError::Empty);
        }
        if !text.starts_with('{') {
            return Err(foreign("it is not a JSON object"));
        }
        let value: Value = serde_json::from_str(text).map_err(|error| match error.classify() {
            Category::Eof => ReportError::Truncated {
                lines: text.lines().count(),
            },
            _ if text.contains("\"schema\"") => damaged(&error),
            _ => foreign("it is not valid JSON"),
        })?;
        if value.get("verdict").is_some() {
            return Err(foreign("it is a diagnosis"));
        }
        let has_gpus = value.get("gpus").is_some_and(Value::is_array);
        if value["gpus"].get(MAX_GPUS).is_some() {
            let reason = format!("it lists more than {MAX_GPUS} GPUs");
            return Err(ReportError::Damaged { reason });
        }
        let is_ours = value.get("probe_version").is_some();
        // A foreign text is read as a log, where a report's messages would mislead.
        let lacks = |reason: &'static str| match is_ours {
            true => ReportError::Damaged {
                reason: reason.into(),
            },
            false => foreign(reason),
        };
        match value.get("schema").and_then(Value::as_u64) {
            Some(schema) if schema > SCHEMA.into() && (has_gpus || is_ours) => {
                Err(ReportError::Newer { schema })
            }
            // From the text rather than the value, so that an error carries its line.
            Some(1..) if has_gpus => serde_json::from_str(text).map_err(|error| damaged(&error)),
            Some(1..) => Err(lacks("it has no list of `gpus`")),
            _ => Err(lacks("it has no `schema` number")),
        }
    }
}

fn damaged(error: &serde_json::Error) -> ReportError {
    // The message can quote the input.
    let message = error.to_string();
    let reason = message.chars().filter(|c| !c.is_control()).take(200);
    ReportError::Damaged {
        reason: reason.collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::report::KernelStatus;

    const SMALL: &str = r#"{"schema": 1, "later": {"x": 1}, "gpus": [{"name": "Tesla T4", "compute_capability": "7.5",
        "fan": 3, "kernels": {"shfl_sync": {"status": "passed"}, "bf16": {"status": "postponed"}, "fp4": {}}}]}"#;

    #[test]
    fn accepts_unknown_fields_and_statuses() {
        let report = Report::parse(SMALL).unwrap();
        let kernels = &report.gpus[0].kernels;
        assert_eq!(kernels.shfl_sync.status, KernelStatus::Passed);
        assert_eq!(kernels.bf16.status, KernelStatus::Skipped);
        assert_eq!(Report::parse(&report.to_json()), Ok(report));
    }

    #[test]
    fn every_proper_prefix_is_called_cut_off() {
        for end in 1..SMALL.len() {
            let error = Report::parse(&SMALL[..end]).unwrap_err();
            assert!(matches!(error, ReportError::Truncated { .. }), "{end}");
        }
    }

    #[test]
    fn names_what_is_wrong() {
        let large = " ".repeat(Report::MAX_BYTES + 1);
        for (text, expected) in [
            (" \n", "is empty"),
            (&large, "too large"),
            ("Traceback (most recent call last):", "not a JSON object"),
            ("{'loss': 0.5}", "not valid JSON"),
            (r#"{"name": "package"}"#, "no `schema`"),
            (r#"{"schema": 1, "gpus": 8}"#, "no list of `gpus`"),
            (r#"{"schema": 1, "verdict": "diagnosed"}"#, "a diagnosis"),
            (r#"{"schema": 2, "gpus": []}"#, "update gputriage"),
            ("{\"schema\": 1,\n\"gpus\": [{\"name\": 4}]}", "at line 2"),
        ] {
            let message = Report::parse(text).unwrap_err().to_string();
            assert!(message.contains(expected), "{message}");
        }
    }
}
