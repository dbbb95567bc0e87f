//! The fixed words of an issue report, which `share` writes and `input` reads back.
//! Reports and links that people have stored depend on them.

pub(crate) const START: &str = "Diagnosis by gputriage";
pub(crate) const ENVIRONMENT: &str = "Environment";
pub(crate) const EVIDENCE: &str = "Evidence";
pub(crate) const FILE: &str = "Lines of ";
pub(crate) const UNREAD: &str = "Not read: ";
pub(crate) const GAP: char = '⋮';
pub(crate) const SUPPLIED: &str = "stated";
pub(crate) const END: &str = "gputriage report format 1";

/// How the advice can begin, without its Markdown. They find it in a report that has lost its heading.
pub(crate) const ADVICE_STARTS: [&str; 8] = [
    "The cause is in your environment, not in the project.",
    "The cause is usually in the calling code or its settings.",
    "The cause is not in this log. Add what is asked for",
    "From the probe",
    "To be sure:",
    "It could be\n",
    "What will fail next",
    "The sources disagree on ",
];
