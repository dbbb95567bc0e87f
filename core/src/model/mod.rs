//! Plain types: values and versions, the probe report, and the diagnosis.

mod assessment;
pub(crate) mod clues;
pub mod diagnosis;
mod explanation;
mod printable;
pub(crate) mod record_words;
pub mod report;
pub(crate) mod value;

pub use explanation::Explanation;
pub(crate) use printable::is_invisible;
pub use printable::printable;
