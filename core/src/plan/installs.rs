//! A plan as the lists that its commands take.

use std::collections::BTreeMap;

use super::TORCH;
use super::environment::{Environment, Platform};
use super::search::{Choice, Role, is_held_to_its_time};
use super::solve::{Plan, Wants, torch_range};
use crate::model::requirement::Requirement;
use crate::model::value::Version;
use crate::rules::tables::{Bounds, Install, Package, Tables};

#[derive(Default)]
pub(crate) struct Installs<'a> {
    /// To be uninstalled first, since an installer takes any build of a release for the same.
    pub removed: Vec<&'a Package>,
    /// Requirements for PyTorch's index, quoted for any shell.
    pub from_torch_index: Vec<String>,
    pub from_pypi: Vec<String>,
    /// Those that have a build of their own, by the recipe `build-package`.
    pub built: Vec<&'a Package>,
    /// Every change but PyTorch's.
    pub changes: Vec<Change<'a>>,
    /// PyTorch's release is left to the installer, since the Python that decides it is unknown.
    pub is_torch_open: bool,
    /// The oldest PyTorch that the new packages declare. An installer would replace an older one.
    pub least_torch: Option<Version>,
}

pub(crate) struct Change<'a> {
    pub package: &'a Package,
    pub from: Option<Version>,
    pub to: String,
    /// Unknown if nothing shows which release is there, or that one is.
    pub is_upgrade: Option<bool>,
}

impl<'a> Change<'a> {
    fn of(env: &Environment, choice: &Choice<'a>) -> Self {
        let (installed, new) = (env.find(&choice.package.name), &choice.release.version);
        let is_upgrade = installed.and_then(|it| match (&it.version, &it.bounds) {
            (Some(own), _) => (new != own).then(|| new > own),
            (None, Bounds { max: Some(max), .. }) if new.loose_cmp(max).is_ge() => Some(true),
            (None, Bounds { min: Some(min), .. }) if new.loose_cmp(min).is_lt() => Some(false),
            _ => None,
        });
        Self {
            package: choice.package,
            from: installed.and_then(|it| it.version.clone()),
            to: choice.release.text.clone(),
            is_upgrade,
        }
    }
}

impl<'a> Installs<'a> {
    pub fn of(tables: &'a Tables, env: &Environment<'a>, wants: &Wants, plan: &Plan<'a>) -> Self {
        let mut installs = Self::default();
        let is_new_torch = plan.changes_torch();
        let is_default = plan.build.is_none_or(|build| {
            *build.cuda == build.release.default_cuda && env.platform == Platform::LinuxX86
        });
        let uses_index = plan.build.is_some() && (is_new_torch || !is_default);
        for choice in plan.choices.iter().filter(|it| it.package.name != TORCH) {
            let (package, install) = (choice.package, tables.install_of(choice.package));
            let extras = extras(tables, wants, choice);
            let exact = quoted(&format!(
                "{}{extras}=={}",
                package.name, choice.release.text
            ));
            let is_in_index = !choice.release.has_wheel("any", None)
                && (tables.limits_of(package, &choice.release)).all(|it| !it.only_on_pypi);
            let is_rebuilt =
                is_new_torch && matches!(install, Install::TorchIndex | Install::Recipe);
            match install {
                _ if !choice.is_change() && !is_rebuilt => continue,
                Install::Recipe => installs.built.push(package),
                Install::TorchIndex if uses_index && is_in_index => {
                    installs.from_torch_index.push(exact)
                }
                _ if choice.role == Role::Dependency => {
                    let holds = |it: &Choice| {
                        it.role == Role::New
                            && is_held_to_its_time(tables, wants.needs_wheel, it, package)
                    };
                    let is_held = plan.choices.iter().any(holds);
                    installs
                        .from_pypi
                        .extend(upper_bound(env, plan, choice).filter(|_| is_held));
                    continue;
                }
                _ if is_pinned(env, plan, choice)
                    && wants.packages.iter().all(|it| it.name != package.name) =>
                {
                    continue;
                }
                _ => installs.from_pypi.push(exact),
            }
            if install == Install::TorchIndex && env.find(&package.name).is_some() {
                installs.removed.push(package);
            }
            if choice.role == Role::New && install != Install::Recipe {
                installs.changes.push(Change::of(env, choice));
            }
        }
        installs.add_undeclared_bounds(tables, env, plan);
        installs.least_torch = least_torch(env, plan);
        if let Some(torch) = plan.torch() {
            let mut requirement = format!("{TORCH}=={}", torch.release.text);
            let has_followers = plan
                .choices
                .iter()
                .any(|it| tables.is_built_for_torch(it.package));
            installs.is_torch_open = env.torch().is_none()
                && env.python.is_none()
                && !has_followers
                && wants.packages.is_empty();
            if let Some(build) = plan.build.filter(|_| installs.is_torch_open) {
                let range = torch_range(tables, env, wants, &build);
                let clauses = (range.min.iter().map(|it| format!(">={it}")))
                    .chain(range.max.iter().map(|it| format!("<={it}")));
                requirement = quoted(&format!("{TORCH}{}", clauses.collect::<Vec<_>>().join(",")));
            }
            if is_new_torch && (env.find(TORCH).is_some() || wants.packages.is_empty()) {
                installs.removed.insert(0, torch.package);
            }
            if is_new_torch || !installs.from_torch_index.is_empty() {
                installs.from_torch_index.insert(0, requirement);
            }
        }
        installs
    }

    /// An installer knows nothing of these, and would leave a package of unknown version beyond them.
    fn add_undeclared_bounds(&mut self, tables: &Tables, env: &Environment, plan: &Plan) {
        let new = plan.choices.iter().filter(|it| it.role == Role::New);
        let imports = new
            .clone()
            .flat_map(|it| &*it.release.imports)
            .map(|pin| &pin.requirement);
        let limits = new.flat_map(|it| tables.limits_of(it.package, &it.release));
        for bound in imports.chain(limits.flat_map(|it| &it.requires)) {
            let name = &bound.name;
            let is_settled = plan
                .choices
                .iter()
                .any(|it| it.package.name == *name && it.role == Role::New)
                || env.find(name).is_some_and(|it| it.version.is_some())
                || self.from_pypi.iter().any(|old| {
                    Requirement::parse(old.trim_matches('"')).is_some_and(|old| old.name == *name)
                });
            // Of a package without a table, such as setuptools, nothing is ever known.
            let is_there = tables.package(name).is_none()
                || env.find(name).is_some()
                || plan.choices.iter().any(|it| it.package.name == *name);
            if name != TORCH && is_there && !is_settled && !bound.is_lower_bound() {
                self.from_pypi.push(quoted(&bound.to_string()));
            }
        }
    }
}

impl Plan<'_> {
    /// The versions that are certain afterwards. A loose dependency is the installer's to choose, with pins that the tables lack.
    pub fn versions(&self, env: &Environment) -> BTreeMap<String, String> {
        let version = |it: &Choice| match it.role {
            Role::Dependency if !is_pinned(env, self, it) => None,
            Role::New | Role::Dependency => Some(it.release.text.clone()),
            Role::Kept | Role::Confirmed => {
                Some(env.find(&it.package.name)?.version.as_ref()?.to_string())
            }
        };
        (self.choices.iter())
            .filter_map(|it| Some((it.package.name.clone(), version(it)?)))
            .collect()
    }
}

/// Those that the user asks for and those that the release needs, in brackets.
fn extras(tables: &Tables, wants: &Wants, choice: &Choice) -> String {
    let asked = (wants.packages.iter()).filter(|it| it.name == choice.package.name);
    let needed = tables.limits_of(choice.package, &choice.release);
    let all = (asked.flat_map(|it| &it.extras)).chain(needed.flat_map(|it| &it.extra));
    let all: Vec<&str> = all.map(String::as_str).collect();
    match all.is_empty() {
        true => String::new(),
        false => format!("[{}]", all.join(",")),
    }
}

fn quoted(requirement: &str) -> String {
    match requirement.contains(['<', '>', '*', '[']) {
        true => format!("\"{requirement}\""),
        false => requirement.to_owned(),
    }
}

/// What the new packages declare of this one.
fn declared<'p>(
    env: &'p Environment,
    plan: &'p Plan,
    choice: &'p Choice,
) -> impl Iterator<Item = &'p Requirement> {
    let new = plan.choices.iter().filter(|it| it.is_change());
    new.flat_map(|it| &*it.release.requires)
        .filter(|pin| pin.holds_on(env.platform.id(), env.python.as_ref()))
        .map(|pin| &pin.requirement)
        .filter(|pin| pin.name == choice.package.name)
}

/// A dependency is left out: the installer keeps the one that is there.
fn least_torch(env: &Environment, plan: &Plan) -> Option<Version> {
    let new = plan.choices.iter().filter(|it| it.role == Role::New);
    let pins = new.flat_map(|it| &*it.release.requires);
    pins.filter(|pin| {
        pin.requirement.name == TORCH && pin.holds_on(env.platform.id(), env.python.as_ref())
    })
    .filter_map(|pin| pin.requirement.least().cloned())
    .max()
}

fn is_pinned(env: &Environment, plan: &Plan, choice: &Choice) -> bool {
    declared(env, plan, choice).any(Requirement::is_exact)
}

/// A bound for a dependency, if the installer would otherwise take a later series than the plan's.
fn upper_bound(env: &Environment, plan: &Plan, choice: &Choice) -> Option<String> {
    let releases = choice.package.releases();
    let own = releases.series(&choice.release.version);
    let would_take = releases.all.iter().rfind(|it| {
        env.python
            .as_ref()
            .is_none_or(|python| it.python.hold(python))
            && declared(env, plan, choice).all(|pin| pin.admits(&it.key))
    })?;
    let next = releases
        .series_after(&own)
        .filter(|_| releases.series(&would_take.version) > own)?;
    Some(quoted(&format!("{}<{next}", choice.package.name)))
}
