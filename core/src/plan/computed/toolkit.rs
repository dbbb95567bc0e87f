//! `toolkit.*` and `gcc.*`: what is installed. `fit.*`: what to install instead.

use super::Environment;
use super::{Function, driver, gpu, major, on_windows, parsed, text, torch, version};
use crate::model::value::{Kind, Version};
use crate::plan::Bounds;
use crate::rules::tables::{Msvc, Toolkit};

pub(super) fn function(name: &str) -> Option<Function> {
    Some(match name {
        "toolkit.major" => |env| major(env, "toolkit"),
        "toolkit.gpu_status" => |env| {
            let (tables, cuda) = (&env.rules.tables, version(env, "toolkit")?);
            text(tables.toolkit_support(&cuda, gpu::row(env)?)?.word())
        },
        "toolkit.max_gcc" => |env| text(&installed(env)?.max_gcc),
        "toolkit.max_clang" => |env| text(installed(env)?.max_clang.as_ref()?),
        "toolkit.max_msvc" => |env| text(&msvc(env)?.name),
        "toolkit.msvc_toolset" => |env| text(&msvc(env)?.toolset),
        "toolkit.min_driver" => |env| driver::minimum(env, &version(env, "toolkit")?),
        "toolkit.paired_driver" => |env| text(installed(env)?.paired_driver(on_windows(env))),
        "toolkit.torch" => |env| of_same_major(env, "wheel.torch"),
        "toolkit.torch_variant" => |env| of_same_major(env, "wheel.variant"),
        "gcc.major" => |env| major(env, "gcc"),
        "gcc.first_toolkit" => |env| {
            let (gcc, mut rows) = (version(env, "gcc")?, env.rules.tables.toolkit.iter());
            text(&rows.find(|row| row.takes_gcc(&gcc))?.id)
        },
        "fit.exists" => |env| text(Fit::find(env)?.keeps_torch),
        "fit.toolkit" => |env| text(&Fit::find(env)?.best.id),
        "fit.range" => |env| (env.rules.tables).describe_toolkits(&Fit::find(env)?.all),
        "fit.oldest" => |env| text(&Fit::find(env)?.all.first()?.id),
        "fit.newest" => |env| {
            let newest = &Fit::find(env)?.all.last()?.id;
            text(newest).filter(|_| env.rules.tables.toolkit.iter().any(|row| row.id > *newest))
        },
        "fit.max_gcc" => |env| text(&Fit::find(env)?.best.max_gcc),
        "fit.conda_forge" => |env| text(Fit::find(env)?.best.conda_forge),
        "fit.installer" => |env| Fit::find(env)?.best.installer.clone(),
        "fit.release" => |env| text(Version::parse(Fit::find(env)?.best.installer.as_ref()?)?),
        "fit.torch" => |env| after_change(env, "wheel.torch"),
        "fit.torch_cuda" => |env| after_change(env, "wheel.cuda"),
        "fit.gcc" => |env| text(gcc_to_install(env)?),
        _ => return None,
    })
}

fn installed<'a>(env: &Environment<'a>) -> Option<&'a Toolkit> {
    env.rules.tables.toolkit(&version(env, "toolkit")?)
}

fn msvc<'a>(env: &Environment<'a>) -> Option<&'a Msvc> {
    env.rules.tables.msvc_for(installed(env)?)
}

/// A value of the wheel that is built for the installed toolkit's major.
fn of_same_major(env: &Environment, name: &str) -> Option<String> {
    let major = major(env, "toolkit")?;
    torch::function(name)?(&Environment {
        cuda_major: Some(&major),
        ..*env
    })
}

fn after_change(env: &Environment, name: &str) -> Option<String> {
    (!Fit::find(env)?.keeps_torch).then(|| env.get(name))?
}

/// The toolkits that the GPU and the rule allow, and the requested architecture if those leave room.
pub(super) fn bounds(env: &Environment) -> Bounds {
    let asked = Bounds {
        min: parsed(env, "min_toolkit", Kind::Cuda),
        max: parsed(env, "max_toolkit", Kind::Cuda),
    };
    let needed = asked.and(gpu::row(env).map(|gpu| gpu.toolkits()).unwrap_or_default());
    let with_arch = (needed.clone()).and(gpu::arch_toolkits(env).unwrap_or_default());
    match env.rules.tables.toolkits_within(&with_arch).is_empty() {
        true => needed,
        false => with_arch,
    }
}

struct Fit<'a> {
    all: Vec<&'a Toolkit>,
    best: &'a Toolkit,
    keeps_torch: bool,
}

impl<'a> Fit<'a> {
    fn find(env: &Environment<'a>) -> Option<Self> {
        let tables = &env.rules.tables;
        if gpu::is_beyond_table(env) || gpu::row(env).is_some_and(|gpu| gpu.embedded) {
            return None;
        }
        let mut all = tables.toolkits_within(&bounds(env));
        let mut torch_cuda = version(env, "torch_cuda");
        if torch_cuda.as_ref().is_some_and(|cuda| {
            Some(cuda.major()) > tables.toolkit.last().map(|row| row.id.major())
        }) {
            return None;
        }
        let is_of = |row: &Toolkit, cuda: &Version| row.id.major() == cuda.major();
        let keeps_torch =
            (torch_cuda.as_ref()).is_none_or(|cuda| all.iter().any(|row| is_of(row, cuda)));
        if !keeps_torch {
            torch_cuda = Some(torch::wheel(env)?.ok()?.cuda.clone());
        }
        all.retain(|row| torch_cuda.as_ref().is_none_or(|cuda| is_of(row, cuda)));
        let driver_cuda = driver::cuda(env);
        if let Some(ceiling) = &driver_cuda {
            prefer(&mut all, |row| row.id.major() <= ceiling.major());
        }
        // A toolkit that the GPU rules out hints at the stack's age; one that is just absent does not.
        let ruled_out = |old: &Version| all.iter().all(|row| row.id != old.cut(2));
        let is_current = |_: &Version| installed(env).is_some_and(|row| row.conda_forge);
        let wish = torch_cuda
            .or_else(|| Some(torch::release(env)?.default_cuda.clone()))
            .or_else(|| version(env, "toolkit").filter(|old| ruled_out(old) || is_current(old)))
            .or(driver_cuda);
        // Another major could break PyTorch or the driver, which is too much to spare a compiler.
        let nearest = tables.nearest_toolkit(&all, wish.as_ref())?;
        if let Some(gcc) = version(env, "gcc").filter(|_| !on_windows(env)) {
            prefer(&mut all, |row| {
                is_of(row, &nearest.id) && row.takes_gcc(&gcc)
            });
        }
        Some(Self {
            best: tables.nearest_toolkit(&all, wish.as_ref())?,
            all,
            keeps_torch,
        })
    }
}

/// Keeps the rows that pass, unless none does.
fn prefer(rows: &mut Vec<&Toolkit>, passes: impl Fn(&Toolkit) -> bool) {
    if rows.iter().any(|row| passes(row)) {
        rows.retain(|row| passes(row));
    }
}

/// The newest that the toolkit takes; for a compiler that is too old, one that distributions still carry.
fn gcc_to_install(env: &Environment) -> Option<u64> {
    let of_toolkit = installed(env).map(|row| row.max_gcc.major());
    let max = version(env, "max_gcc")
        .map(|max| max.major())
        .or(of_toolkit);
    let Some(min) = version(env, "min_gcc").map(|min| min.major()) else {
        return max;
    };
    let for_any_torch = env.rules.tables.torch.last()?.min_gcc.major();
    Some(min.max(for_any_torch).min(max.unwrap_or(u64::MAX))).filter(|&gcc| gcc >= min)
}
