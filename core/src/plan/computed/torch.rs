//! `torch.*` and `triton.*`: what is installed. `wheel.*`: the PyTorch to install.

use super::Environment;
use super::{Function, driver, gpu, is, parsed, text, toolkit, version};
use crate::model::value::{Kind, Version};
use crate::plan::{Bounds, Build, Obstacle, Support, WheelNeeds};
use crate::rules::tables::Torch;

pub(super) fn function(name: &str) -> Option<Function> {
    Some(match name {
        "torch.gpu_status" => |env| text(support(env)?.word()),
        "torch.archs" => |env| {
            let of_table = || Some(only_build(env)?.targets.capabilities.clone());
            let targets = listed_targets(env).or_else(of_table)?;
            let words: Vec<String> = targets.iter().map(Version::to_string).collect();
            Some(words.join(" "))
        },
        "torch.minor" => |env| text(version(env, "torch")?.cut(2)),
        "torch.triton" => |env| text(triton(env)?),
        "torch.triton_spec" => |env| match triton(env)? {
            exact if exact.0.len() > 2 => Some(format!("triton=={exact}")),
            series => Some(format!("\"triton=={series}.*\"")),
        },
        "torch.default_cuda" => |env| text(&release(env)?.default_cuda),
        "torch.cxx11_abi" => |env| text(has_cxx11_abi(env)?),
        "torch.min_gcc" => |env| text(&release(env)?.min_gcc),
        "torch.min_python" => |env| text(&release(env)?.python.0),
        "torch.max_python" => |env| text(&release(env)?.python.1),
        "triton.torch" => |env| {
            let (triton, mut rows) = (version(env, "triton")?, env.rules.tables.torch.iter());
            text(
                rows.find(|row| row.triton.cut(2) == triton.cut(2))?
                    .id
                    .cut(2),
            )
        },
        "wheel.exists" => |env| text(wheel(env)?.is_ok()),
        "wheel.obstacle" => |env| match wheel(env)?.err()? {
            Obstacle::Gpu => text("gpu"),
            Obstacle::Python => text("python"),
            Obstacle::Driver => text("driver"),
        },
        "wheel.torch" => |env| text(wheel_version(env)?),
        "wheel.cuda" => |env| text(wheel(env)?.ok()?.cuda),
        "wheel.variant" => |env| text(wheel(env)?.ok()?.variant()),
        "wheel.triton" => |env| text((wheel(env)?.ok()?.release).triton_of(&wheel_version(env)?)),
        "wheel.capabilities" => |env| {
            let targets = &wheel(env)?.ok()?.targets.capabilities;
            Some(format!("{} to {}", targets.first()?, targets.last()?))
        },
        "wheel.python" => |env| {
            let needs = WheelNeeds {
                python: None,
                driver_cuda: None,
                ..needs(env)?
            };
            text(&env.rules.tables.wheel(&needs)?.ok()?.release.python.1)
        },
        _ => return None,
    })
}

pub(super) fn release<'a>(env: &Environment<'a>) -> Option<&'a Torch> {
    env.rules.tables.torch(&version(env, "torch")?)
}

/// Nothing says that it is other than one of PyTorch's own CUDA wheels.
pub(super) fn is_official(env: &Environment) -> bool {
    env.get("torch_build").is_none_or(|build| build == "cuda")
}

fn triton<'a>(env: &Environment<'a>) -> Option<&'a Version> {
    let release = release(env).filter(|_| !is(env, "torch_build", "source"))?;
    Some(release.triton_of(&version(env, "torch")?))
}

/// The builds that the installed PyTorch may be.
fn builds<'a>(env: &Environment<'a>) -> Vec<Build<'a>> {
    let (tables, cuda) = (&env.rules.tables, version(env, "torch_cuda"));
    let release = release(env).filter(|_| is_official(env));
    let builds = release.into_iter().flat_map(|row| tables.builds_of(row));
    let may_be =
        |build: &Build| (cuda.as_ref()).is_none_or(|cuda| cuda.loose_cmp(build.cuda).is_eq());
    builds.filter(may_be).collect()
}

fn only_build<'a>(env: &Environment<'a>) -> Option<Build<'a>> {
    let builds = builds(env);
    builds.first().copied().filter(|_| builds.len() == 1)
}

/// What all of them say, if they agree.
fn unanimous<T: PartialEq>(mut answers: impl Iterator<Item = T>) -> Option<T> {
    let first = answers.next()?;
    answers.all(|other| other == first).then_some(first)
}

/// The kernels in a list such as `sm_50 sm_60 compute_90`; PTX is no kernel.
fn listed_targets(env: &Environment) -> Option<Vec<Version>> {
    let list = env.get("arch_list")?;
    let words = list.split(|c: char| !c.is_ascii_alphanumeric() && !"._".contains(c));
    let kernels = words.filter(|word| !word.starts_with("compute"));
    let targets =
        kernels.filter_map(|word| Version::parse(&Kind::ComputeCapability.normalise(word)?));
    Some(targets.collect::<Vec<_>>()).filter(|targets| !targets.is_empty())
}

fn support(env: &Environment) -> Option<Support> {
    if let Some(targets) = listed_targets(env) {
        return Support::of(&targets, &gpu::capability(env)?);
    }
    let (tables, gpu) = (&env.rules.tables, gpu::row(env)?);
    if gpu.embedded || is(env, "torch_build", "cpu") || is(env, "torch_build", "rocm") {
        return None;
    }
    let of_table = unanimous(builds(env).iter().map(|build| build.support(gpu))).flatten();
    // Whoever built it, its CUDA had to know some GPU of this major.
    of_table.or_else(|| {
        let cuda = version(env, "torch_cuda")?;
        let kin = (tables.capability.iter())
            .filter(|row| row.id.major() == gpu.id.major() && row.id <= gpu.id);
        let support = unanimous(kin.map(|row| tables.toolkit_support(&cuda, row)))??;
        (support != Support::Serves).then_some(support)
    })
}

pub(super) fn has_cxx11_abi(env: &Environment) -> Option<bool> {
    if let Some(stated) = env.get("cxx11_abi") {
        return stated.to_ascii_lowercase().parse().ok();
    }
    let is_on = |build: &Build| {
        (build.release.cxx11_abi_from.as_ref()).is_some_and(|from| build.cuda >= from)
    };
    unanimous(builds(env).iter().map(is_on))
}

fn needs<'a>(env: &Environment<'a>) -> Option<WheelNeeds<'a>> {
    if gpu::is_beyond_table(env) || is(env, "os", "macos") {
        return None;
    }
    let major = parsed(env, "cuda_major", Kind::Cuda).map(|cuda| cuda.cut(1));
    Some(WheelNeeds {
        gpu: gpu::row(env),
        driver_cuda: driver::cuda(env),
        python: version(env, "python"),
        on_aarch64: is(env, "cpu_arch", "aarch64"),
        releases: Bounds {
            min: version(env, "min_torch"),
            max: version(env, "max_torch"),
        },
        toolkits: toolkit::bounds(env).and(Bounds {
            min: major.clone(),
            max: major,
        }),
        installed: version(env, "torch"),
        near_cuda: version(env, "toolkit").or_else(|| version(env, "torch_cuda")),
    })
}

pub(super) fn wheel<'a>(env: &Environment<'a>) -> Option<Result<Build<'a>, Obstacle>> {
    env.rules.tables.wheel(&needs(env)?)
}

/// The installed patch if it will do, since other packages pin it; else the release's last.
fn wheel_version(env: &Environment) -> Option<Version> {
    let (needs, release) = (needs(env)?, wheel(env)?.ok()?.release);
    let will_do = |old: &Version| {
        old.0.len() == 3
            && old.cut(2) == release.id.cut(2)
            && needs.releases.hold(old)
            && needs.triton_serves(release.triton_of(old))
    };
    Some((needs.installed.clone().filter(will_do)).unwrap_or_else(|| release.id.clone()))
}
