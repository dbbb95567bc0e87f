//! The rule files, field by field. These comments become the JSON Schema's descriptions.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::condition::Condition;
use super::pattern::Pattern;
use super::template::Template;
use crate::model::diagnosis::{Confidence, Fault, Layer, Origin, Retry};
use crate::model::value::Kind;

/// The newest version of the rule format.
pub(crate) const FORMAT: u32 = 1;

/// Declares a part of the format: no unknown fields, and a place in the JSON Schema.
macro_rules! file_parts {
    ($($item:item)+) => {$(
        #[derive(Debug, Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(deny_unknown_fields)]
        $item
    )+};
}
pub(crate) use file_parts;

file_parts! {
    /// One root cause. The file's name is its id, and its folder is its family.
    pub(crate) struct Cause {
        /// The version of the rule format; 1 if absent.
        #[serde(rename = "format")]
        _format: Option<u32>,
        /// The cause in one sentence.
        pub title: String,
        /// What happens and why, for someone who knows little of CUDA.
        pub explanation: Template,
        #[serde(default)]
        pub stage: Stage,
        /// Whose fault it usually is.
        pub fault: Fault,
        /// Whether running the job again, unchanged, helps. If absent: `unknown` for a fault of the environment without `layers` outside a build, else `no`.
        pub retry: Option<Retry>,
        /// The layer of the stack that is broken, or the two that do not fit.
        #[serde(default)]
        pub layers: Vec<Layer>,
        /// Where the wordings and the fixes come from.
        pub sources: Vec<String>,
        /// Causes and symptoms that are only consequences when this cause is present.
        #[serde(default)]
        pub explains: Vec<String>,
        /// Makes this cause a consequence of an earlier failure of that stage.
        pub follows: Option<Stage>,
        /// Popular advice that does not work.
        #[serde(default)]
        pub wont_help: Vec<Remark>,
        #[serde(default, rename = "sign")]
        pub signs: Vec<Sign>,
        /// In the order that an expert would try them.
        #[serde(default, rename = "fix")]
        pub fixes: Vec<Fix>,
        /// What would settle it, when it is only possible.
        #[serde(default, rename = "ask")]
        pub asks: Vec<Ask>,
        #[serde(default, rename = "forecast")]
        pub forecasts: Vec<Forecast>,
    }

    /// One library's errors, as further signs of causes that other files define. The file's name ends in `.signs.toml`.
    pub(crate) struct SignFile {
        /// The version of the rule format; 1 if absent.
        #[serde(rename = "format")]
        _format: Option<u32>,
        #[serde(rename = "sign")]
        pub signs: Vec<Sign>,
    }

    /// What a cause leaves behind: a failure that does not say why.
    pub(crate) struct Symptom {
        /// The version of the rule format; 1 if absent.
        #[serde(rename = "format")]
        _format: Option<u32>,
        /// What failed and what is missing, in one sentence.
        pub title: String,
        pub kind: SymptomKind,
        #[serde(default)]
        pub stage: Stage,
        /// How far from the cause it is. The nearest symptom's request is the one shown.
        pub distance: u8,
        /// The command has certainly failed, whatever is printed afterwards.
        #[serde(default)]
        pub terminal: bool,
        /// Causes that usually lie behind it, most likely first.
        #[serde(default)]
        pub guesses: Vec<Guess>,
        #[serde(rename = "sign")]
        pub signs: Vec<Sign>,
        #[serde(rename = "ask")]
        pub asks: Vec<Ask>,
    }

    /// Text to look for, and what it means.
    #[derive(Default)]
    pub(crate) struct Sign {
        /// In a `.signs.toml` file: the cause that it shows.
        pub cause: Option<String>,
        /// A phrase, or several. Case, white space, quotes, `_` and `*` are ignored.
        pub keyword: OneOrMore,
        /// A regular expression that must match across the keyword. Named groups become values.
        pub pattern: Option<Pattern>,
        /// The keyword is in a traceback's frames, and the match is at this place below them.
        pub place: Option<Place>,
        /// The pattern is tried at the text's first character, and the list of keywords may be empty.
        #[serde(default)]
        pub at_start: bool,
        /// The keyword also counts in the prefix that was cut from a line. The sign then takes no pattern.
        #[serde(default)]
        pub in_prefix: bool,
        /// One of these phrases must be close by.
        #[serde(default)]
        pub near: Vec<String>,
        /// None of these phrases may be close by.
        #[serde(default)]
        pub not_near: Vec<String>,
        /// All must hold. An unknown one makes the sign `possible`, and becomes a question.
        #[serde(default)]
        pub when: Vec<Condition>,
        /// None may hold. An unknown one is passed over.
        #[serde(default)]
        pub unless: Vec<Condition>,
        /// Further values that the text implies.
        #[serde(default)]
        pub set: BTreeMap<String, Template>,
        /// Causes: how sure this sign makes us; `likely` if absent.
        pub confidence: Option<Confidence>,
        /// Causes: whether the text is itself a failure.
        #[serde(default)]
        pub role: Role,
        /// Causes: replaces the cause's own `explains`.
        pub explains: Option<Vec<String>>,
        /// Causes: replaces the cause's own `follows`.
        pub follows: Option<Stage>,
        /// Causes: replaces the cause's own `retry`.
        pub retry: Option<Retry>,
        /// Causes and symptoms: whoever prints this only noticed a failure elsewhere, so it is not that failure's node or rank.
        #[serde(default)]
        pub bystander: bool,
        /// Causes: what the sign says about this machine. It opens the explanation.
        pub detail: Option<Template>,
        /// Causes: the remedy for this very error. If one fits, the cause's own fixes are not shown.
        #[serde(default, rename = "fix")]
        pub fixes: Vec<Fix>,
        /// Causes: where its wording and its remedy come from. Required in a `.signs.toml` file.
        pub source: Option<String>,
        /// Symptoms: errors after this are its consequences, not its contents.
        #[serde(default)]
        pub closes: bool,
        /// A name for `seen`.
        pub id: Option<String>,
        /// Error, start and finish markers: the kind of work.
        #[serde(default)]
        pub stage: Stage,
        /// Extractors: what kind of text this is; `log` if absent.
        pub origin: Option<Origin>,
        /// Causes: it counts only for an error that would otherwise be unrecognised. Extractors and error markers: any other source is better. Finish markers: another program may have printed it. Locations: nothing need have failed there.
        #[serde(default)]
        pub weak: bool,
        /// Texts that this sign must find.
        #[serde(default)]
        pub hits: Vec<Example>,
        /// Similar texts that it must not.
        #[serde(default)]
        pub misses: Vec<String>,
    }

    pub(crate) struct Fix {
        /// Stands for the fixes in `recipes/NAME.toml`.
        pub recipe: Option<String>,
        pub summary: Option<Template>,
        #[serde(default)]
        pub commands: Vec<Template>,
        /// A command that shows that the fix worked.
        pub check: Option<Template>,
        /// All must be known to hold.
        #[serde(default)]
        pub when: Vec<Condition>,
        /// None may hold. An unknown one is passed over.
        #[serde(default)]
        pub unless: Vec<Condition>,
        /// The facts as they will be after this fix, for forecasts.
        #[serde(default)]
        pub sets: BTreeMap<String, Template>,
        /// With `recipe`: values for the recipe's holes.
        #[serde(default)]
        pub with: BTreeMap<String, Template>,
        /// A further step after the fix above it, and no alternative to that.
        #[serde(default)]
        pub follow_up: bool,
        /// Of the fixes that share a group, only the first that fits is shown.
        pub group: Option<String>,
    }

    /// Fixes that several causes share.
    pub(crate) struct Recipe {
        /// The version of the rule format; 1 if absent.
        #[serde(rename = "format")]
        _format: Option<u32>,
        /// Values that a cause may pass in `with`.
        #[serde(default)]
        pub takes: Vec<String>,
        #[serde(rename = "fix")]
        pub fixes: Vec<Fix>,
    }

    pub(crate) struct Ask {
        pub summary: Template,
        #[serde(default)]
        pub commands: Vec<Template>,
        #[serde(default)]
        pub when: Vec<Condition>,
        #[serde(default)]
        pub unless: Vec<Condition>,
    }

    /// Facts under which this cause will strike, though it has not yet.
    pub(crate) struct Forecast {
        /// All must be known to hold.
        pub when: Vec<Condition>,
        #[serde(default)]
        pub unless: Vec<Condition>,
        pub confidence: Confidence,
        pub detail: Template,
    }

    pub(crate) struct Guess {
        pub cause: String,
        /// All must be known to hold.
        #[serde(default)]
        pub when: Vec<Condition>,
        #[serde(default)]
        pub unless: Vec<Condition>,
    }

    #[derive(Clone, Copy, PartialEq, Eq)]
    #[serde(rename_all = "kebab-case")]
    pub(crate) enum Place {
        /// The line that names the exception.
        Exception,
        /// The last frame, where no exception follows.
        CutOff,
    }

    /// Facts, and how to find them.
    #[derive(Default)]
    #[serde(default)]
    pub(crate) struct FactFile {
        /// The version of the rule format; 1 if absent.
        #[serde(rename = "format")]
        _format: Option<u32>,
        pub fact: Vec<FactKind>,
        /// Named groups and `set` give the facts of those names.
        pub extract: Vec<Sign>,
        pub package_versions: Vec<PackageVersions>,
        pub imply: Vec<Implication>,
        pub layer: Vec<StackLayer>,
    }

    /// An extractor for each of several packages, whose name stands for `{package}` in the texts.
    pub(crate) struct PackageVersions {
        /// Each gives the fact of its name, with `_` for `-`.
        pub packages: Vec<String>,
        pub keyword: Vec<String>,
        /// Its group `version` is the value.
        pub pattern: String,
        /// Texts that must give the version 2.6.3.
        #[serde(default)]
        pub hits: Vec<String>,
        #[serde(default)]
        pub misses: Vec<String>,
    }

    /// A layer in the picture of the stack.
    #[derive(Clone, PartialEq, Serialize)]
    #[non_exhaustive]
    pub struct StackLayer {
        /// The name by which a cause blames it.
        pub id: Layer,
        pub title: String,
        /// The first is always shown, and the others when they are known. A layer without rows shows the package at fault.
        #[serde(default)]
        pub rows: Vec<StackRow>,
        /// Facts that hold packages' versions. When no package is at fault, a layer without rows shows the first that is known.
        #[serde(default)]
        pub packages: Vec<String>,
    }

    #[derive(Clone, PartialEq, Serialize)]
    #[non_exhaustive]
    pub struct StackRow {
        pub fact: String,
        /// Words that stand before the value.
        #[serde(default)]
        pub prefix: String,
    }

    pub(crate) struct FactKind {
        pub name: String,
        /// What to call it in a sentence.
        pub label: String,
        pub kind: Kind,
        /// A value that shows a user what form to give it in.
        pub example: Option<String>,
        /// What a value that a user states must match, once it is normalised.
        pub possible: Option<Pattern>,
        /// Forms of a user's answer that no extractor reads. Their groups are facts.
        #[serde(default)]
        pub answers: Vec<Pattern>,
        /// The fact that a user's answer is tried as next.
        pub or_else: Option<String>,
        /// What rules assume when nothing says. It is never reported.
        pub default: Option<String>,
        /// Different values are ordinary, and no conflict.
        #[serde(default)]
        pub varies: bool,
        /// Only for rules; left out of the diagnosis.
        #[serde(default)]
        pub internal: bool,
        /// How to ask for it.
        pub question: Option<String>,
        /// Commands that print it.
        #[serde(default)]
        pub commands: Vec<String>,
    }

    /// A fact that follows from another, when nothing states it.
    pub(crate) struct Implication {
        pub fact: String,
        pub from: String,
        pub value: Template,
        #[serde(default)]
        pub when: Vec<Condition>,
    }

    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    #[serde(rename_all = "kebab-case")]
    pub(crate) enum Stage {
        /// Installing or compiling.
        Build,
        /// Importing or running.
        Run,
        #[default]
        Any,
    }

    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    #[serde(rename_all = "kebab-case")]
    pub(crate) enum Role {
        /// A failure, unless it is printed as a warning: then a hint.
        #[default]
        Error,
        /// A failure even when it is printed as a warning.
        Fatal,
        /// The program goes on without the GPU; a failure if printed as an error or if nothing follows.
        Fallback,
        /// Counts only where the failure is one that the cause `explains`.
        Hint,
    }

    #[derive(Clone, Copy, PartialEq, Eq)]
    #[serde(rename_all = "kebab-case")]
    pub(crate) enum SymptomKind {
        /// Reports that something inside it failed.
        Wrapper,
        /// The first error, but one that many causes share.
        Opaque,
        /// The log just stops.
        Hang,
        /// A person says that something failed. It counts only where no output does.
        Words,
    }

    #[serde(untagged, expecting = "expected a string or a list of strings")]
    pub(crate) enum OneOrMore {
        One(String),
        More(Vec<String>),
    }

    #[serde(untagged, expecting = "expected a string, or a table with `text`, `when` and `unless`")]
    pub(crate) enum Remark {
        Always(Template),
        Sometimes {
            text: Template,
            #[serde(default)]
            when: Vec<Condition>,
            #[serde(default)]
            unless: Vec<Condition>,
        },
    }

    #[serde(untagged, expecting = "expected a string, or a table with `text` and `facts` or `says`")]
    pub(crate) enum Example {
        Text(String),
        Checked {
            text: String,
            /// Facts that the text must give.
            #[serde(default)]
            facts: BTreeMap<String, String>,
            /// Phrases that the diagnosis must contain.
            #[serde(default)]
            says: Vec<String>,
        },
    }
}

impl Cause {
    /// Code, a build and a stack that does not fit together all fail the same way again.
    pub fn retry(&self) -> Retry {
        let may_pass = self.fault == Fault::Environment
            && self.layers.is_empty()
            && self.stage != Stage::Build;
        (self.retry).unwrap_or(if may_pass { Retry::Unknown } else { Retry::No })
    }
}

impl Stage {
    pub fn overlaps(self, other: Self) -> bool {
        self == other || self == Self::Any || other == Self::Any
    }
}

impl Sign {
    pub fn keywords(&self) -> &[String] {
        match &self.keyword {
            OneOrMore::One(keyword) => std::slice::from_ref(keyword),
            OneOrMore::More(keywords) => keywords,
        }
    }
}

impl Remark {
    /// Its text, `when` and `unless`.
    pub fn parts(&self) -> (&Template, &[Condition], &[Condition]) {
        match self {
            Self::Always(text) => (text, &[], &[]),
            Self::Sometimes { text, when, unless } => (text, when, unless),
        }
    }
}

impl Example {
    pub fn text(&self) -> &str {
        match self {
            Self::Text(text) | Self::Checked { text, .. } => text,
        }
    }
}
