//! The knowledge in `rules/`, loaded.

pub(crate) mod condition;
pub(crate) mod fold;
pub(crate) mod format;
mod inventory;
pub(crate) mod keywords;
mod layout;
pub(crate) mod load;
pub(crate) mod machine_format;
pub(crate) mod marker_format;
mod package_versions;
pub(crate) mod pattern;
pub(crate) mod regex;
pub(crate) mod tables;
pub(crate) mod template;
mod validate;
mod values;

use std::collections::BTreeMap;

pub use crate::model::Explanation;
pub use format::{StackLayer, StackRow};
pub use inventory::Inventory;
pub(crate) use layout::{Layout, Prefixes, Tone};
pub(crate) use load::Source;
pub use load::{MAX_RULE_FILE_BYTES, MAX_RULE_FILES, RuleError, RuleErrors, RuleFile};
pub(crate) use values::Values;

use format::{Cause, FactKind, Fix, Implication, Recipe, Sign, Symptom};
use keywords::Keywords;
use machine_format::MachineRules;
use pattern::Pattern;
use tables::Tables;

/// The most that all patterns together keep in their caches.
const MAX_CACHE_BYTES: usize = 4 << 20;

/// Everything that gputriage knows. Load it once and use it for many logs.
#[derive(Default)]
pub struct Rules {
    pub(crate) causes: Vec<Named<Cause>>,
    pub(crate) symptoms: Vec<Named<Symptom>>,
    pub(crate) recipes: Vec<Named<Recipe>>,
    /// The signs of all causes, symptoms, markers and extractors. A match names one by its index.
    pub(crate) signs: Vec<OwnedSign>,
    pub(crate) facts: BTreeMap<String, FactKind>,
    pub(crate) implications: Vec<Implication>,
    stack: Vec<StackLayer>,
    pub(crate) layout: Layout,
    pub(crate) tables: Tables,
    pub(crate) machine: MachineRules,
    pub(crate) keywords: Keywords,
    /// The files that were added to the built-in ones.
    pub(crate) custom: Vec<RuleFile>,
}

/// A rule with the names that its file gives it.
pub(crate) struct Named<T> {
    pub id: String,
    pub path: String,
    pub rule: T,
}

pub(crate) struct OwnedSign {
    pub owner: Owner,
    pub path: String,
    pub sign: Sign,
}

/// What a sign is a sign of.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Owner {
    /// An index into `Rules::causes`.
    Cause(usize),
    /// An index into `Rules::symptoms`.
    Symptom(usize),
    Error,
    Noise,
    Boilerplate,
    Progress,
    Finish,
    Start,
    Context,
    Location,
    Wait,
    Fact,
}

impl Owner {
    /// Its matches say what the machine or the text is like, and nothing of how the run went.
    pub fn only_describes(self) -> bool {
        matches!(
            self,
            Self::Fact | Self::Context | Self::Noise | Self::Location | Self::Wait
        )
    }
}

impl Rules {
    pub(crate) fn cause_index(&self, id: &str) -> Option<usize> {
        self.causes.iter().position(|cause| cause.id == id)
    }

    /// The cause's fixes, then those of its signs.
    pub(crate) fn fixes_of(&self, cause: usize) -> impl Iterator<Item = &Fix> {
        let signs = (self.signs.iter()).filter(move |it| it.owner == Owner::Cause(cause));
        (self.causes[cause].rule.fixes.iter()).chain(signs.flat_map(|it| &it.sign.fixes))
    }

    pub(crate) fn recipe(&self, id: &str) -> Option<&Recipe> {
        let recipe = self.recipes.iter().find(|recipe| recipe.id == id);
        recipe.map(|recipe| &recipe.rule)
    }

    /// The names under which conditions see a sign's matches: its own, and its symptom's.
    pub(crate) fn seen_as(&self, sign: usize) -> impl Iterator<Item = &str> {
        let symptom = match self.signs[sign].owner {
            Owner::Symptom(index) => Some(self.symptoms[index].id.as_str()),
            _ => None,
        };
        self.signs[sign]
            .sign
            .id
            .as_deref()
            .into_iter()
            .chain(symptom)
    }

    fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        (self.signs.iter()).filter_map(|owned| owned.sign.pattern.as_ref())
    }

    /// Keeps memory from following the variety of a log. Only speed depends on it.
    pub(crate) fn trim_caches(&self) {
        let compiled = || self.patterns().filter(|it| it.is_compiled());
        let searchers = || compiled().filter_map(Pattern::searcher);
        let total: usize = searchers().map(|one| one.cache_bytes()).sum();
        if total > MAX_CACHE_BYTES {
            let fair_share = MAX_CACHE_BYTES / searchers().count();
            let largest = searchers().filter(|one| one.cache_bytes() > fair_share);
            largest.for_each(|mut one| one.drop_cache());
        }
    }

    /// Compiles now what nearly every log needs. It only saves time for a caller that is waiting for its first log.
    pub fn compile_common_patterns(&self) {
        self.layout.compile_common_patterns();
    }

    /// Whether this cause comes from a file that was added to the built-in ones.
    pub fn is_custom_cause(&self, id: &str) -> bool {
        let cause = self.cause_index(id).map(|index| &self.causes[index]);
        cause.is_some_and(|cause| self.custom.iter().any(|file| file.path == cause.path))
    }

    /// What to call a fact in a sentence.
    pub fn fact_label(&self, name: &str) -> Option<&str> {
        self.facts.get(name).map(|fact| fact.label.as_str())
    }

    /// A value that shows the form of a fact.
    pub fn fact_example(&self, name: &str) -> Option<&str> {
        self.facts.get(name)?.example.as_deref()
    }

    /// The layers in the picture of the stack, from the hardware up.
    pub fn stack(&self) -> &[StackLayer] {
        &self.stack
    }

    /// JSON Schemas for editors, by the kind of rule file.
    #[cfg(feature = "schema")]
    pub fn schemas() -> Vec<(&'static str, schemars::Schema)> {
        vec![
            ("cause", schemars::schema_for!(Cause)),
            ("signs", schemars::schema_for!(format::SignFile)),
            ("symptom", schemars::schema_for!(Symptom)),
            ("recipe", schemars::schema_for!(Recipe)),
            ("markers", schemars::schema_for!(marker_format::Markers)),
            ("facts", schemars::schema_for!(format::FactFile)),
            ("machine", schemars::schema_for!(MachineRules)),
        ]
    }
}
