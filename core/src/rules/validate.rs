//! Finds what parses but cannot work: a faulty expression, or a name that nothing defines.

use std::collections::BTreeSet;

use super::condition::{Condition, Test};
use super::format::{Ask, Cause, FactFile, Fix, Sign, Symptom};
use super::marker_format::Markers;
use super::regex::{Regex, plain_syntax};
use super::template::Template;
use super::{Owner, RuleError, RuleErrors, Rules, Source};
use crate::rules::fold::fold;
use crate::rules::machine_format::MachineRules;

/// A phrase shorter than this, with no pattern, is found inside other words.
const MIN_BARE_KEYWORD: usize = 8;
const MIN_KEYWORD: usize = 2;

struct Validator<'a> {
    rules: &'a Rules,
    source: &'a Source<'a>,
    is_computed: fn(&str) -> bool,
    /// The values that this file's signs capture or set.
    locals: BTreeSet<String>,
    errors: Vec<RuleError>,
}

impl Rules {
    pub(crate) fn validate<'a>(
        &self,
        sources: &[Source<'a>],
        is_wanted: impl Fn(&Source<'a>) -> bool,
        is_computed: fn(&str) -> bool,
    ) -> Result<(), RuleErrors> {
        let mut errors = Vec::new();
        for (index, source) in sources.iter().enumerate().filter(|(_, s)| is_wanted(s)) {
            let mut validator = Validator {
                rules: self,
                source,
                is_computed,
                locals: BTreeSet::new(),
                errors: Vec::new(),
            };
            let is_twin = |other: &&Source| {
                (other.kind(), other.id()) == (source.kind(), source.id())
                    && !(other.is_generated_table() || source.is_generated_table())
            };
            if let Some(twin) = sources[..index].iter().find(is_twin) {
                validator.fault("", format!("{} has the same name", twin.path));
            }
            validator.file();
            errors.append(&mut validator.errors);
        }
        errors.is_empty().then_some(()).ok_or(RuleErrors(errors))
    }
}

impl Validator<'_> {
    fn file(&mut self) {
        let (rules, path) = (self.rules, self.source.path);
        let in_id = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
        if !self.source.id().chars().all(in_id) {
            self.fault(
                "",
                "name the file in lower-case letters, digits and `-`".into(),
            );
        }
        let signs = || rules.signs.iter().filter(|sign| sign.path == path);
        self.locals = signs().flat_map(|sign| values_of(&sign.sign)).collect();
        signs().for_each(|sign| self.sign(&sign.sign, sign.owner));
        let causes = rules.causes.iter().enumerate();
        for (index, cause) in causes.filter(|(_, cause)| cause.path == path) {
            let own = (rules.signs.iter()).filter(|it| it.owner == Owner::Cause(index));
            self.locals.extend(own.flat_map(|it| values_of(&it.sign)));
            self.cause(&cause.rule);
        }
        for symptom in rules.symptoms.iter().filter(|symptom| symptom.path == path) {
            self.symptom(&symptom.rule);
        }
        for recipe in rules.recipes.iter().filter(|recipe| recipe.path == path) {
            self.locals.extend(recipe.rule.takes.iter().cloned());
            recipe.rule.fixes.iter().for_each(|fix| self.fix(fix));
        }
        match self.source.kind() {
            "markers" => self
                .source
                .parse()
                .iter()
                .for_each(|file| self.markers(file)),
            "facts" => self.source.parse().iter().for_each(|file| self.facts(file)),
            "machine" => self
                .source
                .parse()
                .iter()
                .for_each(|file| self.machine(file)),
            _ => {}
        }
    }

    fn cause(&mut self, cause: &Cause) {
        if !cause.explanation.names().is_empty() && cause.explanation.in_general().contains('<') {
            let message = "an explanation is shown without values too: give each hole a fallback, or move it to a sign's `detail`";
            self.fault(&cause.explanation.0, message.into());
        }
        self.template(&cause.explanation);
        self.ids(&cause.explains);
        if cause.sources.is_empty() {
            self.fault("sources", "name at least one source".into());
        }
        if cause.fixes.is_empty() {
            self.fault("title", "a cause needs at least one [[fix]]".into());
        }
        cause.fixes.iter().for_each(|fix| self.fix(fix));
        cause.asks.iter().for_each(|ask| self.ask(ask));
        for (text, when, unless) in cause.wont_help.iter().map(|remark| remark.parts()) {
            self.template(text);
            self.conditions(when, unless);
        }
        for forecast in &cause.forecasts {
            self.template(&forecast.detail);
            self.conditions(&forecast.when, &forecast.unless);
        }
    }

    fn symptom(&mut self, symptom: &Symptom) {
        symptom.asks.iter().for_each(|ask| self.ask(ask));
        for guess in &symptom.guesses {
            if self.rules.cause_index(&guess.cause).is_none() {
                self.fault(&guess.cause, format!("there is no cause `{}`", guess.cause));
            }
            self.conditions(&guess.when, &guess.unless);
        }
    }

    fn markers(&mut self, markers: &Markers) {
        for (pattern, ..) in markers.line_patterns() {
            if let Err(error) = Regex::new(pattern, plain_syntax()) {
                self.fault(pattern, regex_fault(&error));
            }
        }
    }

    fn facts(&mut self, file: &FactFile) {
        for fact in &file.fact {
            fact.or_else.iter().for_each(|name| self.fact(name));
            for pattern in fact.possible.iter().chain(&fact.answers) {
                if let Some(fault) = pattern.fault() {
                    self.fault(&pattern.source, regex_fault(fault));
                }
                pattern.group_names().for_each(|name| self.fact(name));
            }
        }
        for implication in &file.imply {
            self.fact(&implication.fact);
            self.fact(&implication.from);
            self.template(&implication.value);
            self.conditions(&implication.when, &[]);
        }
        for layer in &file.layer {
            layer.rows.iter().for_each(|row| self.fact(&row.fact));
            layer.packages.iter().for_each(|name| self.fact(name));
        }
    }

    fn machine(&mut self, file: &MachineRules) {
        (file.identity.iter().chain(&file.required)).for_each(|name| self.fact(name));
        let inventory = self.rules.inventory();
        for package in file.modules.values().flatten() {
            if !inventory.has_package(package) {
                let message = format!("no report lists `{package}`: add it to `packages`");
                self.fault(package, message);
            }
        }
        for mismatch in &file.mismatch {
            self.ids(&mismatch.causes);
            self.conditions(&mismatch.log_when, &mismatch.log_unless);
            self.conditions(&mismatch.when, &mismatch.unless);
            self.template(&mismatch.text);
        }
        for error in &file.hardware_error {
            self.conditions(&error.when, &[]);
            self.template(&error.text);
        }
        for limit in &file.forecast_limit {
            self.ids(&limit.causes);
            self.conditions(&limit.log_when, &[]);
        }
        for fault in &file.fault {
            if fault.cause.is_some() == fault.trial.is_some() {
                self.fault("fault", "a fault has either a `cause` or a `trial`".into());
            }
            self.ids(fault.cause.as_slice());
            fault.fix.iter().for_each(|step| self.ask(step));
            self.conditions(&fault.when, &fault.unless);
            (fault.set.values().chain(&fault.detail)).for_each(|text| self.template(text));
        }
        for remark in &file.remark {
            self.ids(&remark.causes);
            self.conditions(&remark.when, &remark.unless);
            self.template(&remark.text);
        }
        for case in file.capability.iter().flat_map(|row| &row.case) {
            let kinds = [
                !case.blocked_by.is_empty(),
                case.needs.is_some(),
                case.works.is_some(),
            ];
            if kinds.iter().filter(|is| **is).count() != 1
                || case.works.is_some() != case.reason.is_some()
            {
                self.fault(
                    "case",
                    "a case has `blocked_by`, or `needs`, or `works` with a `reason`".into(),
                );
            }
            let rows = &self.rules.machine.capability;
            if let Some(id) = case
                .needs
                .as_ref()
                .filter(|id| rows.iter().all(|row| row.id != **id))
            {
                self.fault(id, format!("there is no capability `{id}`"));
            }
            self.ids(&case.blocked_by);
            self.ids(case.cause.as_slice());
            self.conditions(&case.when, &case.unless);
            case.reason.iter().for_each(|text| self.template(text));
        }
    }

    fn sign(&mut self, sign: &Sign, owner: Owner) {
        let is_bare = sign.pattern.is_none() && sign.place.is_none() && owner != Owner::Progress;
        let shortest = if is_bare {
            MIN_BARE_KEYWORD
        } else {
            MIN_KEYWORD
        };
        for keyword in sign.keywords() {
            if fold(keyword).len() < shortest {
                let message =
                    format!("the keyword `{keyword}` is too short to be told from other text");
                self.fault(keyword, message);
            }
        }
        let at_start = sign.pattern.as_ref().filter(|_| sign.at_start);
        let Some(keyword) = (sign.keywords().first()).or(at_start.map(|it| &it.source)) else {
            return self.fault("keyword", "a sign needs a keyword".into());
        };
        if let Some(pattern) = &sign.pattern
            && let Some(error) = pattern.fault()
        {
            self.fault(&pattern.source, regex_fault(error));
        }
        if sign.in_prefix && (sign.pattern.is_some() || !owner.only_describes()) {
            let message = "`in_prefix` is for an extractor or a context marker without a pattern";
            self.fault(keyword, message.into());
        }
        if sign.hits.is_empty() {
            self.fault(
                keyword,
                "a sign needs at least one example in `hits`".into(),
            );
        }
        let is_judged = matches!(
            owner,
            Owner::Cause(_) | Owner::Symptom(_) | Owner::Error | Owner::Fact | Owner::Location
        );
        if !is_judged && (!sign.when.is_empty() || !sign.unless.is_empty()) {
            self.fault(
                keyword,
                "this kind of marker takes no `when` or `unless`".into(),
            );
        }
        if owner == Owner::Context && sign.id.is_none() {
            self.fault(keyword, "a context marker needs an `id`".into());
        }
        if owner == Owner::Fact && !values_of(sign).any(|name| self.rules.facts.contains_key(&name))
        {
            self.fault(
                keyword,
                "this extractor captures or sets no declared fact".into(),
            );
        }
        let is_apart = self.source.kind() == "signs";
        if is_apart && sign.source.is_none() {
            self.fault(keyword, "name this sign's `source`".into());
        }
        if !is_apart && sign.cause.is_some() {
            self.fault(
                "cause",
                "only a sign in a `.signs.toml` file names its `cause`".into(),
            );
        }
        if !sign.fixes.is_empty() && !matches!(owner, Owner::Cause(_)) {
            self.fault(keyword, "only a cause's sign has fixes".into());
        }
        sign.fixes.iter().for_each(|fix| self.fix(fix));
        self.conditions(&sign.when, &sign.unless);
        self.ids(sign.explains.as_deref().unwrap_or_default());
        (sign.set.values().chain(&sign.detail)).for_each(|text| self.template(text));
    }

    fn fix(&mut self, fix: &Fix) {
        match (&fix.recipe, &fix.summary) {
            (None, Some(_)) => {}
            (Some(id), None) => match self.rules.recipe(id) {
                None => self.fault(id, format!("there is no recipe `{id}`")),
                Some(_) if self.source.kind() == "recipes" => {
                    self.fault(id, "a recipe cannot use a recipe".into())
                }
                Some(recipe) => {
                    for name in fix.with.keys().filter(|name| !recipe.takes.contains(name)) {
                        self.fault(name, format!("the recipe `{id}` does not take `{name}`"));
                    }
                }
            },
            _ => self.fault("fix", "a fix has either a `summary` or a `recipe`".into()),
        }
        fix.sets.keys().for_each(|name| self.fact(name));
        let texts = fix.summary.iter().chain(&fix.commands).chain(&fix.check);
        (texts.chain(fix.sets.values()).chain(fix.with.values()))
            .for_each(|text| self.template(text));
        self.conditions(&fix.when, &fix.unless);
    }

    fn ask(&mut self, ask: &Ask) {
        (ask.commands.iter().chain([&ask.summary])).for_each(|text| self.template(text));
        self.conditions(&ask.when, &ask.unless);
    }

    fn conditions(&mut self, when: &[Condition], unless: &[Condition]) {
        for condition in when.iter().chain(unless) {
            let (rules, subject) = (self.rules, condition.subject.as_str());
            if !matches!(condition.test, Test::Seen(_)) {
                self.name(subject, &condition.source);
            } else if !(0..rules.signs.len())
                .any(|sign| rules.seen_as(sign).any(|id| id == subject))
            {
                let message =
                    format!("there is no symptom, marker or sign with the id `{subject}`");
                self.fault(&condition.source, message);
            }
            if let Some(error) = condition
                .pattern
                .as_ref()
                .and_then(|pattern| pattern.fault())
            {
                self.fault(&condition.source, regex_fault(error));
            }
            if let Some(name) = condition.object_name() {
                self.name(name, &condition.source);
            }
        }
    }

    fn template(&mut self, template: &Template) {
        for name in template.names() {
            self.name(name, &template.0);
        }
    }

    fn name(&mut self, name: &str, culprit: &str) {
        let is_known = self.locals.contains(name)
            || self.rules.facts.contains_key(name)
            || self.rules.tables.has_stem(name)
            || self.rules.layout.names_an_error_part(name)
            || (self.is_computed)(name);
        if !is_known {
            let message = format!(
                "`{name}` is no fact, no computed value and no group of a pattern in this file"
            );
            self.fault(culprit, message);
        }
    }

    fn fact(&mut self, name: &str) {
        if !self.rules.facts.contains_key(name) {
            self.fault(name, format!("there is no fact `{name}`"));
        }
    }

    fn ids(&mut self, ids: &[String]) {
        for id in ids {
            let is_symptom = self.rules.symptoms.iter().any(|symptom| symptom.id == *id);
            if !is_symptom && self.rules.cause_index(id).is_none() {
                self.fault(id, format!("there is no cause or symptom `{id}`"));
            }
        }
    }

    fn fault(&mut self, culprit: &str, message: String) {
        self.errors.push(self.source.error_about(culprit, message));
    }
}

fn values_of(sign: &Sign) -> impl Iterator<Item = String> {
    let groups = sign
        .pattern
        .iter()
        .flat_map(|pattern| pattern.group_names());
    groups.map(str::to_owned).chain(sign.set.keys().cloned())
}

fn regex_fault(error: &str) -> String {
    let reason = error.lines().last().unwrap_or_default();
    format!("faulty pattern: {}", reason.trim_start_matches("error: "))
}
