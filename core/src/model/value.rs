//! How the strings that facts and captures hold are read as versions and sizes, and compared.

use std::cmp::Ordering;
use std::fmt;

use serde::Deserialize;

/// A dotted number: a release, a driver, a compute capability or a plain count.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Version(pub Vec<u64>);

impl Version {
    /// Reads the number that the text starts with: 2.2.0 from `2.2.0a0+git`.
    pub fn parse(text: &str) -> Option<Self> {
        let parts = leading_number(text)
            .split('.')
            .map(|part| part.parse().ok());
        parts.collect::<Option<_>>().map(Self)
    }

    /// Compares only the parts that both have, so 11.4 is neither above nor below 11.
    pub fn loose_cmp(&self, other: &Self) -> Ordering {
        let shared = self.0.len().min(other.0.len());
        self.0[..shared].cmp(&other.0[..shared])
    }

    /// Its first parts: 2.4 from 2.4.1.
    pub fn cut(&self, parts: usize) -> Self {
        Self(self.0.iter().copied().take(parts).collect())
    }

    pub fn major(&self) -> u64 {
        self.0.first().copied().unwrap_or_default()
    }

    /// Without its dots, as in `sm_89`, `cu121` and `cp310`.
    pub fn packed(&self) -> String {
        self.cut(2).to_string().replace('.', "")
    }

    /// Orders versions by how far they are from this one; of two as far, the newer comes first.
    pub fn distance(&self, other: &Self) -> (u64, bool) {
        let place = |version: &Self| {
            let minor = version.0.get(1).copied().unwrap_or_default();
            version.major().saturating_mul(100).saturating_add(minor)
        };
        (place(self).abs_diff(place(other)), other < self)
    }
}

impl TryFrom<String> for Version {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Self::parse(&text).ok_or(format!("`{text}` is not a version"))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let parts: Vec<String> = self.0.iter().map(u64::to_string).collect();
        f.write_str(&parts.join("."))
    }
}

fn leading_number(text: &str) -> &str {
    let end = text.find(|c: char| !c.is_ascii_digit() && c != '.');
    text[..end.unwrap_or(text.len())].trim_end_matches('.')
}

/// The bytes in `4.06 GiB` or `512MB`. Tools mean powers of 1024 by both spellings.
pub(crate) fn bytes(text: &str) -> Option<f64> {
    let number = leading_number(text);
    let power = match text[number.len()..].trim().to_ascii_lowercase().as_str() {
        "b" | "byte" | "bytes" => 0,
        "kb" | "kib" => 1,
        "mb" | "mib" => 2,
        "gb" | "gib" => 3,
        "tb" | "tib" => 4,
        _ => return None,
    };
    Some(decimal(number)? * 1024f64.powi(power))
}

/// Digits with perhaps one point; no sign, exponent or `inf`.
pub(crate) fn decimal(text: &str) -> Option<f64> {
    let is_plain = text
        .bytes()
        .all(|byte| byte.is_ascii_digit() || byte == b'.');
    text.parse().ok().filter(|_| is_plain)
}

/// How a fact's value is written, whichever way the log spelled it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Kind {
    /// `2.4.1+cu121` is 2.4.1.
    Version,
    /// `cu121`, `12010` and `12.1` are 12.1.
    Cuda,
    /// `cp310`, `310` and `3.10` are 3.10.
    Python,
    /// `sm_89`, `89`, `(8, 9)` and `8.9` are 8.9.
    #[serde(rename = "capability")]
    ComputeCapability,
    /// A number with a unit, such as `24 GiB`.
    Size,
    Text,
}

impl Kind {
    pub fn normalise(self, raw: &str) -> Option<String> {
        let raw = raw.trim();
        let from_digit = raw.trim_start_matches(|c: char| !c.is_ascii_digit());
        let number = leading_number(from_digit);
        let dotted_at = |at: usize| format!("{}.{}", &number[..at], &number[at..]);
        let value = match (self, number.len()) {
            (Self::Text, _) => raw.split_whitespace().collect::<Vec<_>>().join(" "),
            (Self::Size, _) => bytes(raw).map(|_| raw.to_owned())?,
            (_, 0 | 25..) => return None,
            _ if number.contains('.') => Version::parse(number).map(|_| number.to_owned())?,
            (Self::ComputeCapability, _) if from_digit.contains(',') => {
                let minor = from_digit.split(',').nth(1)?.trim();
                format!("{number}.{}", Version::parse(minor)?)
            }
            (Self::ComputeCapability, length @ 2..=3) | (Self::Cuda, length @ 3) => {
                dotted_at(length - 1)
            }
            (Self::ComputeCapability, _) => return None,
            (Self::Cuda, 4..=5) => {
                let encoded: u32 = number.parse().ok()?;
                format!("{}.{}", encoded / 1000, encoded % 1000 / 10)
            }
            (Self::Python, 2..=3) => dotted_at(1),
            _ => number.to_owned(),
        };
        (!value.is_empty()).then_some(value)
    }
}

/// Orders two sizes or two versions. Other texts have no order.
pub(crate) fn order(left: &str, right: &str) -> Option<Ordering> {
    match (bytes(left), bytes(right)) {
        (Some(left), Some(right)) => left.partial_cmp(&right),
        (None, None) => Some(number(left)?.loose_cmp(&number(right)?)),
        _ => None,
    }
}

fn number(text: &str) -> Option<Version> {
    if text.starts_with("sm_") || text.starts_with("compute_") {
        return Version::parse(&Kind::ComputeCapability.normalise(text)?);
    }
    let is_hexadecimal = text.starts_with("0x");
    Version::parse(text).filter(|_| !is_hexadecimal)
}

pub(crate) fn same(left: &str, right: &str) -> bool {
    match order(left, right) {
        Some(order) => order.is_eq(),
        None => plain(left) == plain(right),
    }
}

/// Package names differ in case and in `-` against `_` without being other packages.
pub(crate) fn plain(text: &str) -> String {
    text.trim().to_lowercase().replace('_', "-")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_normalise() {
        for (kind, raw, value) in [
            (Kind::Version, "2.2.0a0+git1f3", Some("2.2.0")),
            (Kind::Version, "v535.104.05", Some("535.104.05")),
            (Kind::Version, "None", None),
            (Kind::Cuda, "cu118", Some("11.8")),
            (Kind::Cuda, "12040", Some("12.4")),
            (Kind::Cuda, "12", Some("12")),
            (Kind::Python, "cp310", Some("3.10")),
            (Kind::Python, "39", Some("3.9")),
            (Kind::ComputeCapability, "sm_120a", Some("12.0")),
            (Kind::ComputeCapability, "(8, 6)", Some("8.6")),
            (Kind::ComputeCapability, "8", None),
            (Kind::Size, "many", None),
        ] {
            assert_eq!(kind.normalise(raw).as_deref(), value, "{raw}");
        }
    }

    #[test]
    fn values_compare_by_their_meaning() {
        assert_eq!(order("3.10", "3.9"), Some(Ordering::Greater));
        assert_eq!(order("11.4", "11"), Some(Ordering::Equal));
        assert_eq!(order("compute_120", "8.9"), Some(Ordering::Greater));
        assert_eq!(order("900.00 MiB", "1.5 GiB"), Some(Ordering::Less));
        assert_eq!(order("2 GiB", "2"), None);
        assert!(same("Flash_Attn", "flash-attn"));
        assert!(!same("0xc0000005", "0xc000001d"));
    }
}
