//! A cause in full, for a reader who has no log.

use serde::Serialize;

use super::diagnosis::{Ask, Fault, Fix, Layer};

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Explanation {
    pub cause: String,
    pub family: String,
    pub title: String,
    pub explanation: String,
    pub fault: Fault,
    pub layers: Vec<Layer>,
    /// How it reads in a log.
    pub examples: Vec<String>,
    /// Every fix, with `<placeholders>` for the values that a log would supply.
    pub fixes: Vec<Fix>,
    pub ask: Vec<Ask>,
    pub wont_help: Vec<String>,
    pub sources: Vec<String>,
}
