//! Chooses a release of each package so that all their pins hold, with PyTorch already chosen.

use std::borrow::Cow;
use std::cell::Cell;
use std::cmp::Reverse;

use super::environment::{Environment, Installed, Platform};
use super::{Build, TORCH};
use crate::model::requirement::{ReleaseKey, Requirement};
use crate::rules::tables::{Install, Package, Release, Tables};

/// Real environments take a few dozen steps. Past this many, the search gives up.
const MAX_STEPS: usize = 2000;

#[derive(Clone)]
pub(crate) struct Choice<'a> {
    pub package: &'a Package,
    pub release: Cow<'a, Release>,
    pub role: Role,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// It is installed, or may be the one that is, and stays.
    Kept,
    /// It is installed and asked for, so it stays only if it fits.
    Confirmed,
    /// It is to be installed.
    New,
    /// A new package requires it, and nothing says whether it is there.
    Dependency,
}

impl Choice<'_> {
    pub fn is_change(&self) -> bool {
        matches!(self.role, Role::New | Role::Dependency)
    }
}

/// A package that is still to be chosen, with its choices, best first.
#[derive(Clone)]
struct Open<'a> {
    package: &'a Package,
    choices: Vec<Choice<'a>>,
}

pub(super) struct Search<'s, 'a> {
    pub tables: &'a Tables,
    pub env: &'s Environment<'a>,
    pub wanted: &'s [Requirement],
    /// `None` while PyTorch stays as it is and its version is unknown.
    pub torch: Option<Choice<'a>>,
    pub build: Option<Build<'a>>,
    /// The environment is being set up, so a dependency is not there yet.
    pub is_fresh: bool,
    pub steps: &'s Cell<usize>,
}

impl<'a> Search<'_, 'a> {
    pub fn is_exhausted(steps: &Cell<usize>) -> bool {
        steps.get() > MAX_STEPS
    }

    /// First with every installed package left alone that can be, then with all free to move.
    pub fn run(&self) -> Option<Vec<Choice<'a>>> {
        let wanted = self
            .wanted
            .iter()
            .filter_map(|it| self.tables.package(&it.name));
        let torch = self.torch.clone().map(|torch| Open {
            package: torch.package,
            choices: vec![torch],
        });
        let mut open = Vec::from_iter(torch);
        for package in wanted.chain(self.env.installed.iter().map(|it| it.package)) {
            if package.name != TORCH && open.iter().all(|old| old.package != package) {
                let mut choices = self.choices(package, Role::New);
                // Dead ends in front would use up the steps, once for each PyTorch that is tried.
                let dead = choices.iter().take_while(|it| self.lacks_a_dependency(it));
                choices.drain(..dead.count());
                (!choices.is_empty()).then_some(())?;
                open.push(Open { package, choices });
            }
        }
        let mut frozen = open.clone();
        for Open { choices, .. } in &mut frozen {
            if choices[0].role == Role::Kept {
                choices.retain(|choice| choice.role == Role::Kept);
            }
        }
        (self.complete(Vec::new(), &frozen)).or_else(|| self.complete(Vec::new(), &open))
    }

    fn complete(&self, chosen: Vec<Choice<'a>>, open: &[Open<'a>]) -> Option<Vec<Choice<'a>>> {
        let Some((next, rest)) = open.split_first() else {
            return Some(chosen);
        };
        next.choices.iter().find_map(|choice| {
            self.steps.set(self.steps.get() + 1);
            (!Self::is_exhausted(self.steps)).then_some(())?;
            let chosen = [&chosen[..], std::slice::from_ref(choice)].concat();
            let mut left = Vec::with_capacity(rest.len());
            for Open { package, choices } in rest {
                let fitting = choices.iter().filter(|other| self.agree(choice, other));
                let choices: Vec<Choice> = fitting.cloned().collect();
                (!choices.is_empty()).then_some(())?;
                left.push(Open { package, choices });
            }
            for package in self.dependencies(choice) {
                let known = chosen.iter().map(|it| it.package);
                if known
                    .chain(left.iter().map(|it| it.package))
                    .all(|old| old != package)
                {
                    let mut choices = self.choices(package, Role::Dependency);
                    choices.retain(|other| chosen.iter().all(|it| self.agree(it, other)));
                    (!choices.is_empty()).then_some(())?;
                    if is_held_to_its_time(self.tables, self.is_fresh, choice, package) {
                        choices.sort_by_key(|other| other.release.day > choice.release.day);
                    }
                    left.push(Open { package, choices });
                }
            }
            // A dependency that has pins of its own is chosen before the packages that they are on.
            left.sort_by_key(|Open { package, choices }| {
                let leads = (self.tables.kind_of(package)).is_some_and(|it| it.breaks_dependents);
                (choices[0].role == Role::Dependency)
                    .then(|| (!leads, Reverse(choices[0].release.requires.len())))
            });
            self.complete(chosen, &left)
        })
    }

    /// The listed packages that an installer would bring with a new release.
    fn dependencies(&self, choice: &Choice<'a>) -> Vec<&'a Package> {
        let (platform, python) = (self.env.platform.id(), self.env.python.as_ref());
        let pins = choice.release.requires.iter();
        pins.filter(|pin| choice.is_change() && pin.holds_on(platform, python))
            .filter(|pin| pin.requirement.name != TORCH)
            .filter_map(|pin| self.tables.package(&pin.requirement.name))
            .collect()
    }

    /// Whether it needs a package that is not there, and has no such release for this Python and system.
    fn lacks_a_dependency(&self, choice: &Choice<'a>) -> bool {
        let dependencies = self.dependencies(choice).into_iter();
        let mut absent = dependencies.filter(|it| self.env.find(&it.name).is_none());
        absent.any(|package| {
            let own = pins(self.tables, self.env, choice).filter(|pin| pin.name == package.name);
            let own: Vec<&Requirement> = own.collect();
            !package.releases().all.iter().rev().any(|release| {
                own.iter().all(|pin| pin.admits(&release.key)) && self.can_install(package, release)
            })
        })
    }

    /// A clash between two packages that both stay is not this plan's to mend.
    fn agree(&self, one: &Choice, other: &Choice) -> bool {
        (one.role == Role::Kept && other.role == Role::Kept)
            || (self.admits(one, other) && self.admits(other, one))
    }

    fn admits(&self, one: &Choice, other: &Choice) -> bool {
        pins(self.tables, self.env, one)
            .all(|pin| pin.name != other.package.name || pin.admits(&other.release.key))
    }

    /// What is installed, then the releases that could be, the least change first.
    fn choices(&self, package: &'a Package, role: Role) -> Vec<Choice<'a>> {
        let wanted: Vec<&Requirement> =
            (self.wanted.iter().filter(|it| it.name == package.name)).collect();
        let installed = self.env.find(&package.name);
        let kept_role = if wanted.is_empty() {
            Role::Kept
        } else {
            Role::Confirmed
        };
        let stays = installed.filter(|it| wanted.is_empty() || it.version.is_some());
        let kept = stays.map_or(Vec::new(), |it| self.may_be_installed(it, kept_role));
        let releases = package.releases();
        let mut new: Vec<&Release> = releases.all.iter().rev().collect();
        new.retain(|release| self.can_install(package, release));
        let now = installed.and_then(|it| it.version.as_ref());
        let near = now.or(stays.and(kept.first()).map(|it| &it.release.version));
        match near.map(|version| releases.series(version)) {
            Some(near) => {
                let place = |series| {
                    releases
                        .all
                        .partition_point(|it| releases.series(&it.version) < series)
                };
                let start = place(near);
                new.sort_by_cached_key(|it| place(releases.series(&it.version)).abs_diff(start));
            }
            // The error shows that what is there is too old, and no more than that.
            None if installed.is_some() && wanted.iter().any(|it| it.is_lower_bound()) => {
                new.sort_by_cached_key(|it| (releases.series(&it.version), Reverse(it.key)));
            }
            None => {}
        }
        let new = new.into_iter().map(|release| Choice {
            package,
            release: Cow::Borrowed(release),
            role,
        });
        let mut all: Vec<Choice> = kept.into_iter().chain(new).collect();
        all.retain(|choice| {
            wanted.iter().all(|it| it.admits(&choice.release.key))
                && (choice.role == Role::Kept || self.suits_gpu(choice))
                && self.suits_torch(choice)
        });
        all
    }

    /// The releases that the installed one may be, newest first.
    fn may_be_installed(&self, installed: &Installed<'a>, role: Role) -> Vec<Choice<'a>> {
        let Installed {
            package,
            version,
            bounds,
        } = installed;
        let choice = |release| Choice {
            package,
            release,
            role,
        };
        let all = package
            .releases()
            .all
            .iter()
            .rev()
            .filter(|it| match version {
                Some(own) => it.version.loose_cmp(own).is_eq(),
                None => bounds.hold(&it.version),
            });
        let mut choices: Vec<Choice> = all.map(Cow::Borrowed).map(choice).collect();
        if let Some(own) = version.as_ref().filter(|_| choices.is_empty()) {
            choices.push(choice(Cow::Owned(Release::unlisted(own))));
        }
        // It was installed beside the PyTorch that is there now.
        let torch = self.env.torch().filter(|torch| torch.0.len() > 2);
        let takes_torch = |it: &Choice| {
            let key = torch.map(ReleaseKey::of);
            let mut own = pins(self.tables, self.env, it).filter(|pin| pin.name == TORCH);
            key.is_none_or(|key| own.all(|pin| pin.admits(&key)))
        };
        if choices.iter().any(takes_torch) {
            choices.retain(takes_torch);
        }
        choices
    }

    fn can_install(&self, package: &Package, release: &Release) -> bool {
        let (platform, python) = (self.env.platform, self.env.python.as_ref());
        let from_source = match self.tables.install_of(package) {
            Install::Source => matches!(platform, Platform::LinuxX86 | Platform::LinuxArm),
            Install::Recipe => platform != Platform::Macos,
            Install::Wheel | Install::TorchIndex => false,
        };
        let needs_linux = self
            .tables
            .kind_of(package)
            .is_some_and(|it| it.needs_linux);
        if needs_linux && matches!(platform, Platform::Windows | Platform::Macos) {
            return false;
        }
        (self.tables.limits_of(package, release)).all(|limit| limit.missing.is_none())
            && python.is_none_or(|python| release.python.hold(python))
            && (from_source
                || release.has_wheel(platform.id(), python) && self.env.has_glibc_for(release))
    }

    fn suits_gpu(&self, choice: &Choice) -> bool {
        let mut limits = self.tables.limits_of(choice.package, &choice.release);
        (self.env.gpu).is_none_or(|gpu| limits.all(|limit| limit.takes_gpu(&gpu.id)))
    }

    fn suits_torch(&self, choice: &Choice) -> bool {
        let is_compiled = self.tables.is_built_for_torch(choice.package);
        let Some(torch) = &self.torch else {
            return !(is_compiled && choice.is_change());
        };
        let is_touched = choice.role != Role::Kept || torch.is_change();
        // Without its version, nothing shows that it was built for the new PyTorch.
        let is_unknown =
            (self.env.find(&choice.package.name)).is_some_and(|it| it.version.is_none());
        let is_other_torch = torch.is_change() && self.env.torch() != Some(&torch.release.version);
        let is_stranded = is_compiled && is_unknown && !choice.is_change() && is_other_torch;
        // The wheels on PyPI are built for the CUDA of PyPI's PyTorch.
        let lacks_cuda = self.tables.brings_torch(choice.package)
            && (self.build).is_some_and(|it| it.cuda.major() != it.release.default_cuda.major());
        let is_triton = (self.tables.kind_of(choice.package)).is_some_and(|kind| kind.is_triton);
        let triton = (self.tables.torch(&torch.release.version)).map(|row| row.triton.cut(2));
        let is_other_triton =
            is_triton && triton.is_some_and(|it| it != choice.release.version.cut(2));
        self.agree(torch, choice)
            && !is_stranded
            && (!choice.is_change() || self.was_built_for_this_cuda(choice))
            && !(is_touched && (lacks_cuda || is_other_triton))
            && (!is_touched || self.takes_what_torch_pins(torch, choice))
    }

    /// What PyTorch pins, such as its Triton, is installed though no listing shows it.
    fn takes_what_torch_pins(&self, torch: &Choice, choice: &Choice) -> bool {
        let exact = pins(self.tables, self.env, torch).filter(|pin| pin.is_exact());
        let mut unlisted = exact.filter(|pin| self.env.find(&pin.name).is_none());
        unlisted.all(|pinned| {
            let mut own = pins(self.tables, self.env, choice).filter(|it| it.name == pinned.name);
            (pinned.least()).is_none_or(|version| own.all(|it| it.admits(&ReleaseKey::of(version))))
        })
    }

    /// A companion that takes any later PyTorch is still compiled only for the CUDAs of the PyTorch of its day.
    fn was_built_for_this_cuda(&self, choice: &Choice) -> bool {
        let is_compiled_by_cuda = self.tables.install_of(choice.package) == Install::TorchIndex
            && !choice.release.has_wheel("any", None);
        let pins_torch =
            pins(self.tables, self.env, choice).any(|pin| pin.name == TORCH && pin.is_exact());
        let of_its_day = self.tables.torch_of_day(&choice.release.day);
        match self.build.zip(of_its_day) {
            Some((build, torch)) if is_compiled_by_cuda && !pins_torch => {
                torch.builds.contains_key(build.cuda)
            }
            _ => true,
        }
    }
}

/// Whether the dependency should be one that was out when the chosen release was made.
pub(super) fn is_held_to_its_time(
    tables: &Tables,
    is_fresh: bool,
    choice: &Choice,
    dependency: &Package,
) -> bool {
    let releases = choice.package.releases();
    (is_fresh || tables.is_built_for_torch(choice.package))
        && tables
            .kind_of(dependency)
            .is_some_and(|kind| kind.breaks_dependents)
        && releases.series(&choice.release.version) < releases.series(&releases.newest().version)
}

/// What a release declares, what its imports need, and what `rules/tables/packages.toml` adds.
pub(super) fn pins<'c>(
    tables: &'c Tables,
    env: &'c Environment,
    choice: &'c Choice,
) -> impl Iterator<Item = &'c Requirement> {
    let own = choice
        .release
        .requires
        .iter()
        .chain(&*choice.release.imports);
    own.filter(|pin| pin.holds_on(env.platform.id(), env.python.as_ref()))
        .map(|pin| &pin.requirement)
        .chain((tables.limits_of(choice.package, &choice.release)).flat_map(|it| &it.requires))
}
