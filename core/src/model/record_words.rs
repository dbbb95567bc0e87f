//! The fixed words of an issue report, which `share` writes and `input` reads back.
//! Reports and links that people have stored depend on them.

pub(crate) const START: &str = "Diagnosis by gputriage";
pub(crate) const ENVIRONMENT: &str = "Environment";
pub(crate) const EVIDENCE: &str = "Evidence";
pub(crate) const FILE: &str = "Lines of ";
pub(crate) const GAP: char = '⋮';
pub(crate) const SUPPLIED: &str = "stated";
pub(crate) const END: &str = "gputriage report format 1";
