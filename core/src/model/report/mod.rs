//! The probe's report, and what it says about the machine.
//!
//! A [`Report`] holds observations only. What they mean is decided by the rules, and lands in an [`Assessment`].

mod gpu;
mod parse;
mod software;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use super::assessment::{
    Assessment, Capability, Difference, KernelRow, Node, NodeValue, Works,
};
pub use gpu::{
    Driver, DriverLibrary, Ecc, Gpu, KernelResult, KernelStatus, Kernels, Nvlink, PciDevice,
    RemappedRows, VendorError,
};
pub use parse::ReportError;
pub use software::{
    Compiler, DuplicateLibrary, Host, Python, Toolchain, Toolkit, Torch, Trial, TrialStatus,
};

/// The version of the report's JSON form. Adding a field or a status does not change it.
pub const SCHEMA: u32 = 1;

/// What `gputriage probe` saw on one machine. Readers ignore fields that they do not know.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Report {
    /// The version of this format.
    pub schema: u32,
    /// The version of gputriage that wrote the report.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub probe_version: Option<String>,
    /// The machine's number within a scheduler's job. Never a host name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub node_index: Option<u32>,
    /// Every GPU that NVML or CUDA sees.
    pub gpus: Vec<Gpu>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub driver: Option<Driver>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub toolchain: Option<Toolchain>,
    /// Absent when no Python was found.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub python: Option<Python>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub host: Option<Host>,
    /// Those of a fixed list of environment variables that are set.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub environment: BTreeMap<String, String>,
    /// Crashes, hangs and stray output of the checks.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub incidents: Vec<Incident>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub duration_ms: Option<u64>,
}

/// Something that a check did other than answer.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Incident {
    /// `nvml`, `cuda`, `kernels`, `system`, `python` or `toolchain`.
    pub check: String,
    pub kind: IncidentKind,
    pub detail: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum IncidentKind {
    /// The process that ran the check died.
    Crash,
    /// The check did not end in time, and was killed.
    Hang,
    /// A library printed something.
    Output,
    /// The check could not be started.
    NotRun,
    /// A kind that a later version added.
    #[serde(other)]
    Unknown,
}

impl Report {
    /// The report as the probe writes it.
    pub fn to_json(&self) -> String {
        // Only maps with keys other than strings can fail to serialise.
        serde_json::to_string_pretty(self).unwrap_or_default()
    }
}
