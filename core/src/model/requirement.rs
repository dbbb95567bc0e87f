//! Python packages' versions and requirements, as far as final releases use them.

use std::cmp::Ordering;
use std::fmt;

use serde::Deserialize;

use super::value::{self, Version};

/// A release's version, as `0.0.29.post3`. Missing parts are zero, so 2.4 equals 2.4.0.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ReleaseKey {
    parts: [u64; 4],
    post: Option<u64>,
}

impl ReleaseKey {
    pub fn parse(text: &str) -> Option<Self> {
        let post = text.split_once(".post").map(|(_, post)| post);
        Some(Self {
            post: post.and_then(Version::parse).map(|post| post.major()),
            ..Self::of(&Version::parse(text)?)
        })
    }

    pub fn of(version: &Version) -> Self {
        let parts = std::array::from_fn(|at| version.0.get(at).copied().unwrap_or_default());
        Self { parts, post: None }
    }

    fn starts_like(&self, other: &Self, length: usize) -> bool {
        self.parts
            .iter()
            .take(length)
            .eq(other.parts.iter().take(length))
    }
}

/// A package's name with the versions that will do, as `transformers>=4.51,<5`.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Requirement {
    /// In lower case, with `-` for `_`.
    pub name: String,
    /// As `all` in `sglang[all]`.
    pub extras: Vec<String>,
    clauses: Vec<Clause>,
    /// As `cu126` in `torch==2.8.0+cu126`.
    pub variant: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
struct Clause {
    operator: &'static str,
    version: Version,
    key: ReleaseKey,
    /// It ends in `.*`.
    is_prefix: bool,
}

/// The longer first, so that `<=` is not read as `<`.
const OPERATORS: [&str; 7] = ["==", "!=", "<=", ">=", "~=", "<", ">"];

impl Requirement {
    pub fn parse(text: &str) -> Option<Self> {
        let is_in_name = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
        let (name, rest) = text.split_at(text.find(|c| !is_in_name(c)).unwrap_or(text.len()));
        let (extras, rest) = match rest.strip_prefix('[') {
            Some(extras) => extras.split_once(']')?,
            None => ("", rest),
        };
        let word = |text: &str| text.chars().all(is_in_name).then(|| text.to_owned());
        let extras = extras.split(',').map(str::trim).filter(|it| !it.is_empty());
        let (rest, variant) = match rest.split_once('+') {
            Some((rest, variant)) => (rest, Some(word(variant)?)),
            None => (rest, None),
        };
        let clauses = rest
            .split(',')
            .map(str::trim)
            .filter(|text| !text.is_empty());
        Some(Self {
            extras: extras.map(word).collect::<Option<_>>()?,
            variant,
            clauses: clauses.map(Clause::parse).collect::<Option<_>>()?,
            name: Some(value::plain(name)).filter(|name| !name.is_empty())?,
        })
    }

    pub fn admits(&self, release: &ReleaseKey) -> bool {
        self.clauses.iter().all(|clause| clause.admits(release))
    }

    pub fn is_exact(&self) -> bool {
        self.clauses.iter().any(|clause| clause.operator == "==")
    }

    /// The highest version below which it admits nothing.
    pub fn least(&self) -> Option<&Version> {
        let is_floor = |clause: &&Clause| !clause.operator.starts_with(['<', '!']);
        let highest = self.clauses.iter().filter(is_floor).max_by_key(|it| it.key);
        Some(&highest?.version)
    }

    /// It rules out old releases, and no new ones.
    pub fn is_lower_bound(&self) -> bool {
        let is_lower = |clause: &Clause| clause.operator.starts_with('>');
        !self.clauses.is_empty() && self.clauses.iter().all(is_lower)
    }
}

impl Clause {
    fn parse(text: &str) -> Option<Self> {
        let operator = OPERATORS.into_iter().find(|sign| text.starts_with(sign))?;
        let number = text[operator.len()..].trim_start();
        let is_in_version = |c: char| c.is_ascii_alphanumeric() || ".*".contains(c);
        number.chars().all(is_in_version).then_some(())?;
        Some(Self {
            operator,
            version: Version::parse(number)?,
            key: ReleaseKey::parse(number)?,
            is_prefix: number.ends_with(".*"),
        })
    }

    fn admits(&self, release: &ReleaseKey) -> bool {
        let (order, length) = (release.cmp(&self.key), self.version.0.len());
        let is_same = match self.is_prefix {
            true => release.starts_like(&self.key, length),
            false => order == Ordering::Equal,
        };
        match self.operator {
            "==" => is_same,
            "!=" => !is_same,
            "<=" => order.is_le(),
            ">=" => order.is_ge(),
            "<" => order.is_lt(),
            // A post-release is not "later" than its own release.
            ">" => order.is_gt() && (self.key.post.is_some() || release.parts != self.key.parts),
            _ => order.is_ge() && release.starts_like(&self.key, length - 1),
        }
    }
}

impl TryFrom<String> for Requirement {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Self::parse(&text).ok_or(format!("`{text}` is not a requirement"))
    }
}

/// Written from its parsed parts, so it holds nothing that a shell could act on inside double quotes.
impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.name)?;
        if !self.extras.is_empty() {
            write!(f, "[{}]", self.extras.join(","))?;
        }
        for (at, clause) in self.clauses.iter().enumerate() {
            let comma = if at > 0 { "," } else { "" };
            write!(f, "{comma}{}{}", clause.operator, clause.version)?;
            match clause.key.post {
                Some(post) => write!(f, ".post{post}")?,
                None if clause.is_prefix => f.write_str(".*")?,
                None => {}
            }
        }
        (self.variant.iter()).try_for_each(|variant| write!(f, "+{variant}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn requirements_admit_what_pip_admits() {
        for (requirement, admitted, refused) in [
            ("a==2.4", "2.4.0", "2.4.1"),
            ("a==0.0.29.post3", "0.0.29.post3", "0.0.29"),
            ("a==3.8.*", "3.8.1", "3.9.0"),
            ("a!=5.0.*,>=4.56", "5.1.0", "5.0.2"),
            ("a~=3.8.0", "3.8.4", "3.9"),
            ("a~=1.2", "1.9", "2.0"),
            ("a>0.8.5", "0.8.6", "0.8.5.post1"),
            ("A_b[all] >= 4.9, <4.50", "4.10", "4.50.0"),
            ("a==2.8.0+cu126", "2.8.0", "2.8.1"),
        ] {
            let parsed = Requirement::parse(requirement).unwrap();
            let admits = |version| parsed.admits(&ReleaseKey::parse(version).unwrap());
            assert!(admits(admitted) && !admits(refused), "{requirement}");
            assert_eq!(Requirement::parse(&parsed.to_string()), Some(parsed));
        }
    }

    #[test]
    fn other_text_is_no_requirement() {
        for text in [
            "", "==2", "a=2", "a 2", "a>=new", "a[all", "a==2;ls", "a@b", "a[$b]", "a==2+$b",
        ] {
            assert_eq!(Requirement::parse(text), None, "{text}");
        }
    }
}
