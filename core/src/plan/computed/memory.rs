//! `ram.*`: how many compilers fit. `oom.*`: the arithmetic of an out-of-memory message.

use super::Environment;
use super::{Function, text, version};
use crate::model::value;

const MIB: f64 = 1024.0 * 1024.0;
const GIB: f64 = 1024.0 * MIB;

pub(super) fn function(name: &str) -> Option<Function> {
    Some(match name {
        "ram.max_jobs" => |env| {
            let per_job = f64::from(env.rules.tables.gib_per_job?) * GIB;
            let jobs = (size(env, "ram")? / per_job) as u64;
            let cores = version(env, "cores").map_or(jobs, |cores| cores.major());
            text(jobs.min(cores).max(1))
        },
        "oom.others" => |env| others(env).map(written),
        "oom.unallocated" => |env| unallocated(env).map(written),
        "oom.shortfall" => |env| {
            let missing = size(env, "wanted")? - size(env, "free")?;
            (missing > 0.0).then(|| written(missing))
        },
        "oom.kind" => |env| text(kind(env)?),
        _ => return None,
    })
}

fn size(env: &Environment, name: &str) -> Option<f64> {
    value::bytes(&env.get(name)?).filter(|bytes| bytes.is_finite())
}

fn written(bytes: f64) -> String {
    match bytes < GIB {
        true => format!("{:.0} MiB", bytes / MIB),
        false => format!("{:.2} GiB", bytes / GIB),
    }
}

fn unallocated(env: &Environment) -> Option<f64> {
    let difference = || Some((size(env, "reserved")? - size(env, "allocated")?).max(0.0));
    size(env, "unallocated").or_else(difference)
}

fn others(env: &Environment) -> Option<f64> {
    let own = size(env, "process")
        .or_else(|| size(env, "reserved"))
        .or_else(|| Some(size(env, "allocated")? + unallocated(env)?))?;
    Some((size(env, "total")? - size(env, "free")? - own).max(0.0))
}

fn kind(env: &Environment) -> Option<&'static str> {
    let limits = env.rules.tables.gpu_memory.as_ref()?;
    let (wanted, total) = (size(env, "wanted")?, size(env, "total")?);
    if wanted > total {
        return Some("too-large");
    }
    let (free, others) = (size(env, "free")?, others(env)?);
    let overhead = if env.values.knows("process") {
        0.0
    } else {
        limits.own_overhead_gib * GIB
    };
    let slack = unallocated(env).unwrap_or_default();
    Some(
        if others > overhead.max(total * limits.taken_share) && free + others >= wanted {
            "taken"
        } else if slack >= wanted.max(total * limits.fragmented_share) {
            "fragmented"
        } else {
            "full"
        },
    )
}
