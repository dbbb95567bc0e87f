//! `driver.*`: what the driver supports, and which one to install.

use super::Environment;
use super::{Function, gpu, major, on_windows, parsed, text, version};
use crate::model::value::{Kind, Version};

pub(super) fn function(name: &str) -> Option<Function> {
    Some(match name {
        "driver_cuda.major" => |env| major(env, "driver_cuda"),
        "torch_cuda.major" => |env| major(env, "torch_cuda"),
        "torch_cuda.min_driver" => |env| minimum(env, &version(env, "torch_cuda")?),
        "torch_cuda.paired_driver" => |env| {
            let toolkit = env.rules.tables.toolkit(&version(env, "torch_cuda")?)?;
            text(toolkit.paired_driver(on_windows(env)))
        },
        "driver.cuda" => |env| text(cuda(env)?),
        "driver.needed" => needed,
        "driver.exists" => |env| {
            let needed = Version::parse(&needed(env)?)?;
            let last = gpu::row(env)?.last_driver.as_ref();
            text(last.is_none_or(|last| needed.major() <= last.major()))
        },
        "driver.branch" => |env| text(branch(env)?),
        "driver.branch_cuda" => {
            |env| text((env.rules.tables).cuda_of_driver(&Version(vec![branch(env)?]))?)
        }
        _ => return None,
    })
}

/// The newest CUDA that the installed driver supports in full.
pub(super) fn cuda(env: &Environment) -> Option<Version> {
    let of_table = || (env.rules.tables.cuda_of_driver(&version(env, "driver")?)).cloned();
    version(env, "driver_cuda").or_else(of_table)
}

pub(super) fn minimum(env: &Environment, cuda: &Version) -> Option<String> {
    env.rules.tables.min_driver(cuda, on_windows(env))
}

fn cuda_in_use(env: &Environment) -> Option<Version> {
    parsed(env, "cuda", Kind::Cuda)
        .or_else(|| version(env, "torch_cuda"))
        .or_else(|| version(env, "toolkit"))
}

fn needed(env: &Environment) -> Option<String> {
    let for_cuda = match cuda_in_use(env) {
        Some(cuda) => Some(minimum(env, &cuda)?),
        None => None,
    };
    let for_gpu = gpu::first_driver(env).map(|branch| branch.to_string());
    (for_cuda.into_iter().chain(for_gpu)).max_by_key(|driver| Version::parse(driver))
}

/// One that runs the CUDA in use in full, PTX included, or else the GPU's last.
fn branch(env: &Environment) -> Option<u64> {
    let tables = &env.rules.tables;
    if let Some(last) = gpu::row(env).and_then(|gpu| gpu.last_driver.as_ref()) {
        return Some(last.major());
    }
    let for_cuda = match cuda_in_use(env) {
        Some(cuda) if cuda.cut(2) > tables.toolkit.last()?.id => return None,
        cuda => cuda.and_then(|cuda| Some(tables.toolkit(&cuda)?.branch())),
    };
    let installed = version(env, "driver").map(|driver| driver.major());
    let branch = for_cuda
        .max(gpu::first_driver(env))
        .max(tables.usual_driver());
    branch.filter(|_| branch >= installed && !gpu::is_beyond_table(env))
}
