//! `gpu.*`: this machine's GPU. `arch.*`: the architecture that a build asked for.

use super::Environment;
use super::{Function, parsed, text, version};
use crate::model::value::{Kind, Version};
use crate::plan::{Bounds, Support};
use crate::rules::tables::{ComputeCapability, Gpu};

pub(super) fn function(name: &str) -> Option<Function> {
    Some(match name {
        "gpu.capability" => |env| text(&named(env)?.capability),
        "gpu.kind" => |env| match named(env) {
            Some(gpu) => text(&gpu.kind),
            None => row(env)?.embedded.then(|| "jetson".into()),
        },
        "gpu.cc" => |env| text(capability(env)?),
        "gpu.sm" => |env| text(capability(env)?.packed()),
        "gpu.architecture" => |env| text(&row(env)?.architecture),
        "gpu.first_toolkit" => |env| text(&row(env)?.first_toolkit),
        "gpu.last_toolkit" => |env| text(row(env)?.last_toolkit.as_ref()?),
        "gpu.first_driver" => |env| text(first_driver(env)?),
        "gpu.last_driver" => |env| text(row(env)?.last_driver.as_ref()?),
        "gpu.first_torch" => |env| text(torch_releases(env)?.first()?),
        "gpu.last_torch" => |env| {
            let newest = env.rules.tables.torch.last()?.id.cut(2);
            text(torch_releases(env)?.pop().filter(|last| *last != newest)?)
        },
        "gpu.first_triton" => |env| text(row(env)?.first_triton.as_ref()?),
        "gpu.flash_attn_arch" => |env| text(row(env)?.flash_attn_arch.as_ref()?),
        "arch.capability" => |env| text(arch(env)?),
        "arch.architecture" => |env| text(&arch_row(env)?.architecture),
        "arch.first_toolkit" => |env| text(arch_toolkits(env)?.min?),
        "arch.last_toolkit" => |env| text(arch_toolkits(env)?.max?),
        "arch.status" => |env| text(why_refused(env)?),
        _ => return None,
    })
}

fn named<'a>(env: &Environment<'a>) -> Option<&'a Gpu> {
    env.rules.tables.gpu_named(&env.get("gpu")?)
}

/// The GPU's capability; failing that, the architecture that the sign names.
pub(super) fn capability(env: &Environment) -> Option<Version> {
    version(env, "compute_capability")
        .or_else(|| Some(named(env)?.capability.clone()))
        .or_else(|| arch(env))
}

pub(super) fn row<'a>(env: &Environment<'a>) -> Option<&'a ComputeCapability> {
    env.rules.tables.capability(&capability(env)?)
}

/// A GPU is named, and the table does not hold it.
pub(super) fn is_beyond_table(env: &Environment) -> bool {
    capability(env).is_some() && row(env).is_none()
}

pub(super) fn first_driver(env: &Environment) -> Option<u64> {
    let gpu = row(env).filter(|gpu| !gpu.embedded)?;
    Some(env.rules.tables.toolkit(&gpu.first_toolkit)?.branch())
}

fn torch_releases(env: &Environment) -> Option<Vec<Version>> {
    let gpu = row(env)?;
    let builds = env.rules.tables.builds().filter(|build| build.suits(gpu));
    Some(builds.map(|build| build.release.id.cut(2)).collect())
}

fn arch(env: &Environment) -> Option<Version> {
    parsed(env, "arch", Kind::ComputeCapability)
}

fn arch_row<'a>(env: &Environment<'a>) -> Option<&'a ComputeCapability> {
    env.rules.tables.capability(&arch(env)?)
}

pub(super) fn arch_toolkits(env: &Environment) -> Option<Bounds> {
    let row = arch_row(env)?;
    let first = match env.get("arch")?.chars().last() {
        Some('a') => row.first_toolkit_specific.clone(),
        Some('f') => env.rules.tables.first_family_toolkit.clone(),
        _ => None,
    };
    Some(row.toolkits().and(Bounds {
        min: first,
        max: None,
    }))
}

/// Why a compiler refused the architecture, given that it did.
fn why_refused(env: &Environment) -> Option<&'static str> {
    let (tables, arch) = (&env.rules.tables, arch(env)?);
    let Some(row) = tables.capability(&arch) else {
        return match (
            &tables.capability.first()?.id,
            &tables.capability.last()?.id,
        ) {
            (oldest, _) if arch < *oldest => Some("dropped"),
            (_, newest) => (arch > *newest).then_some("too-new"),
        };
    };
    if row.last_toolkit.is_none() {
        return Some("too-new");
    }
    match version(env, "toolkit").and_then(|cuda| tables.toolkit_support(&cuda, row)) {
        Some(Support::TooOld) => Some("too-new"),
        Some(Support::Dropped) => Some("dropped"),
        // Every toolkit still in use came after it, so only its end can be the reason.
        _ => (row.first_toolkit < tables.toolkit.first()?.id).then_some("dropped"),
    }
}
