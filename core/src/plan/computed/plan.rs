//! Views of a solved plan. `plan.*` is for the packages in `wants`, and `wheel.*` for a PyTorch that suits the machine.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::{Function, Inputs, parsed, text, toolkit, version};
use crate::model::requirement::Requirement;
use crate::model::value::{Kind, Version};
use crate::plan::environment::Platform;
use crate::plan::installs::Change;
use crate::plan::{Build, Environment, Installs, Obstacle, Plan, Wants, solve};
use crate::rules::tables::{Bounds, Package, Tables};

pub(crate) struct Solution<'a> {
    pub env: Environment<'a>,
    pub wants: Wants,
    pub outcome: Result<(Plan<'a>, Installs<'a>), Obstacle>,
}

/// A fix names a dozen values of one plan, which is solved once.
pub(crate) type Solutions<'a> = RefCell<Vec<Rc<Solution<'a>>>>;

/// The same views serve both families of names.
macro_rules! views {
    ($name:expr, $solved:ident; $($view:literal => $work:expr,)+) => {
        match $name {
            $($view => |inputs| {
                let work: fn(&Inputs, &Solution) -> Option<String> = $work;
                work(inputs, &*$solved(inputs)?)
            },)+
            _ => return None,
        }
    };
}

pub(super) fn function(name: &str) -> Option<Function> {
    macro_rules! of {
        ($view:expr, $solved:ident) => {
            views! { $view, $solved;
                "exists" => |_, it| text(it.outcome.is_ok()).filter(|_| it.is_settled()),
                "obstacle" => |_, it| text(it.outcome.as_ref().err()?.word()?),
                "way_out" => |inputs, it| {
                    let sentence = it.obstacle(&inputs.rules.tables).filter(|_| it.is_settled())?;
                    text(sentence.trim_end_matches('.'))
                },
                "torch" => |_, it| text(it.torch()?),
                "cuda" => |_, it| text(it.build()?.cuda),
                "variant" => |_, it| text(it.build()?.variant()),
                "triton" => |_, it| text(it.build()?.release.triton_of(it.torch()?)),
                "capabilities" => |_, it| {
                    let targets = it.build()?.capabilities();
                    Some(format!("{} to {}", targets.first()?, targets.last()?))
                },
                "driver" => |inputs, it| {
                    let on_windows = it.env.platform == Platform::Windows;
                    inputs.rules.tables.min_driver_on(it.env.gpu, it.build()?.cuda, on_windows)
                },
                "changes_torch" => |_, it| text(it.outcome.as_ref().ok()?.0.changes_torch()),
                "least_torch" => |_, it| text(it.installs()?.least_torch.as_ref()?),
                "is_open" => |_, it| text(it.installs()?.is_torch_open),
                "changes" => |_, it| it.changes_in_words(|one| one.to.clone()),
                "moves" => |_, it| it.changes_in_words(|one| match &one.from {
                    Some(from) => format!("from {from} to {}", one.to),
                    None => format!("to {}", one.to),
                }),
                "is_upgrade" => |_, it| {
                    let (first, rest) = it.installs()?.changes.split_first()?;
                    text(first.is_upgrade.filter(|_| rest.iter().all(|one| one.is_upgrade == first.is_upgrade))?)
                },
                "removed" => |_, it| names(&it.installs()?.removed),
                "from_index" => |_, it| joined(&it.installs()?.from_torch_index),
                "from_pypi" => |_, it| joined(&it.installs()?.from_pypi),
                "built" => |_, it| names(&it.installs()?.built),
            }
        };
    }
    Some(match name.split_once('.')? {
        ("wheel", "python") => |inputs| match &wheel(inputs)?.outcome {
            Err(Obstacle::Python(python)) => text(python),
            outcome => text(&outcome.as_ref().ok()?.0.build?.release.python.1),
        },
        ("wheel", view) => of!(view, wheel),
        (_, view) => of!(view, solve_wants),
    })
}

impl<'a> Solution<'a> {
    fn is_settled(&self) -> bool {
        self.outcome
            .as_ref()
            .err()
            .is_none_or(|it| it.word().is_some())
    }

    pub fn obstacle(&self, tables: &Tables) -> Option<String> {
        Some((self.outcome.as_ref().err()?).sentence(tables, &self.env, &self.wants))
    }

    /// The versions afterwards, as far as the plan settles them.
    pub fn versions(&self) -> BTreeMap<String, String> {
        (self.outcome.as_ref()).map_or(BTreeMap::new(), |(plan, _)| plan.versions(&self.env))
    }

    /// The packages that have a build of their own, to be installed last.
    pub fn built(&self) -> &[&'a Package] {
        self.installs().map_or(&[], |it| &it.built)
    }

    pub fn build(&self) -> Option<Build<'a>> {
        self.outcome.as_ref().ok()?.0.build
    }

    fn torch(&self) -> Option<&Version> {
        Some(&self.outcome.as_ref().ok()?.0.torch()?.release.version)
    }

    /// Each package's title, with what `release` says of its change.
    fn changes_in_words(&self, release: fn(&Change) -> String) -> Option<String> {
        let changes = self.installs()?.changes.iter();
        let each = changes.map(|it| format!("{} {}", it.package.title(), release(it)));
        in_words(&each.collect::<Vec<_>>())
    }

    fn installs(&self) -> Option<&Installs<'a>> {
        Some(&self.outcome.as_ref().ok()?.1)
    }
}

fn joined(words: &[String]) -> Option<String> {
    (!words.is_empty()).then(|| words.join(" "))
}

fn names(packages: &[&Package]) -> Option<String> {
    joined(
        &packages
            .iter()
            .map(|it| it.name.clone())
            .collect::<Vec<_>>(),
    )
}

fn in_words(items: &[String]) -> Option<String> {
    Some(match items.split_last()? {
        (last, []) => last.clone(),
        (last, first) => format!("{} and {last}", first.join(", ")),
    })
}

pub(super) fn wheel<'a>(inputs: &Inputs<'_, 'a>) -> Option<Rc<Solution<'a>>> {
    let major = inputs.cuda_major.clone();
    let major = major.or_else(|| parsed(inputs, "cuda_major", Kind::Cuda).map(|cuda| cuda.cut(1)));
    let wants = Wants {
        packages: Vec::new(),
        needs_wheel: true,
        torch: Bounds {
            min: version(inputs, "min_torch"),
            max: version(inputs, "max_torch"),
        },
        toolkits: toolkit::bounds(inputs).and(Bounds {
            min: major.clone(),
            max: major,
        }),
    };
    Some(solved(inputs, wants)).filter(|it| it.env.platform != Platform::Macos)
}

pub(crate) fn solve_wants<'a>(inputs: &Inputs<'_, 'a>) -> Option<Rc<Solution<'a>>> {
    let wanted = inputs.get("wants")?;
    let packages = wanted.split_whitespace().map(Requirement::parse);
    let wants = Wants {
        packages: packages.collect::<Option<_>>()?,
        needs_wheel: inputs.get("needs_wheel").is_some_and(|it| it == "true"),
        ..Wants::default()
    };
    Some(solved(inputs, wants))
}

fn solved<'a>(inputs: &Inputs<'_, 'a>, wants: Wants) -> Rc<Solution<'a>> {
    let (tables, env) = (
        &inputs.rules.tables,
        Environment::read(inputs.rules, inputs.values),
    );
    let is_same = |old: &&Rc<Solution<'a>>| old.env == env && old.wants == wants;
    if let Some(old) = inputs.solutions.borrow().iter().find(is_same) {
        return old.clone();
    }
    let outcome = solve(tables, &env, &wants).map(|plan| {
        let installs = Installs::of(tables, &env, &wants, &plan);
        (plan, installs)
    });
    let solution = Rc::new(Solution {
        env,
        wants,
        outcome,
    });
    inputs.solutions.borrow_mut().push(solution.clone());
    solution
}
