//! RAM, cgroup limits and disk space. `root` is `/`, except in tests.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};

use super::files::{read, value_after, variable};
use super::os;

pub struct Ram {
    pub total_mib: u64,
    pub available_mib: Option<u64>,
}

pub fn ram(root: &Path) -> Option<Ram> {
    let info = read(root.join("proc/meminfo"))?;
    let mib = |key| {
        let kib: u64 = value_after(&info, key)?.strip_suffix(" kB")?.parse().ok()?;
        Some(kib >> 10)
    };
    Some(Ram {
        total_mib: mib("MemTotal:")?,
        available_mib: mib("MemAvailable:"),
    })
}

/// The folders of this process's memory cgroup and of those above it, innermost first. Version 1 or 2.
pub fn memory_cgroups(root: &Path) -> Vec<PathBuf> {
    let membership = read(root.join("proc/self/cgroup")).unwrap_or_default();
    let path_under = |controller: &str| {
        membership.lines().find_map(|line| {
            let (controllers, path) = line.split_once(':')?.1.split_once(':')?;
            let listed = controllers.split(',').any(|name| name == controller);
            listed.then(|| Path::new(path.trim_start_matches('/')))
        })
    };
    let (mount, path) = match path_under("memory") {
        Some(path) => (root.join("sys/fs/cgroup/memory"), Some(path)),
        None => (root.join("sys/fs/cgroup"), path_under("")),
    };
    // A container may be told the host's path while only its own cgroup is mounted, at the top.
    let folders = path.into_iter().flat_map(Path::ancestors);
    let folders = folders.map(|folder| mount.join(folder));
    folders.filter(|folder| folder.is_dir()).collect()
}

fn limit_bytes(cgroup: &Path) -> Option<u64> {
    /// Version 1 writes a huge number for no limit; version 2 writes `max`.
    const UNLIMITED: u64 = 1 << 60;
    let text = read(cgroup.join("memory.max"));
    let text = text.or_else(|| read(cgroup.join("memory.limit_in_bytes")))?;
    text.parse().ok().filter(|&bytes| bytes < UNLIMITED)
}

/// The lowest memory limit that binds this process.
pub fn cgroup_limit_mib(root: &Path) -> Option<u64> {
    let cgroups = memory_cgroups(root);
    let lowest = cgroups.iter().filter_map(|it| limit_bytes(it)).min()?;
    Some(lowest >> 20)
}

/// How near the fullest of those cgroups is to its limit. Cached files can be dropped, and do not count.
pub fn cgroup_used_percent(root: &Path) -> Option<u64> {
    let percent = |cgroup: &PathBuf| {
        let limit = limit_bytes(cgroup)?;
        let statistics = read(cgroup.join("memory.stat"))?;
        let bytes = |version_1, version_2| {
            let value = value_after(&statistics, version_1).or(value_after(&statistics, version_2));
            value.and_then(|value| value.parse::<u64>().ok())
        };
        let shared = bytes("total_shmem ", "shmem ").unwrap_or_default();
        let held = bytes("total_rss ", "anon ")?.saturating_add(shared);
        held.saturating_mul(100).checked_div(limit)
    };
    memory_cgroups(root).iter().filter_map(percent).max()
}

/// Total and free MiB of `/dev/shm`.
pub fn shared_memory_mib(root: &Path) -> Option<(u64, u64)> {
    let space = os::space(&root.join("dev/shm"))?;
    Some((space.total_bytes >> 20, space.free_bytes >> 20))
}

/// Free MiB where builds write: `temp`, `cache` and `current`.
pub fn disk_free_mib() -> BTreeMap<String, u64> {
    let cache = variable("XDG_CACHE_HOME").map(PathBuf::from);
    let cache = cache.or_else(|| Some(env::home_dir()?.join(".cache")));
    let places = [
        ("temp", Some(env::temp_dir())),
        ("cache", cache),
        ("current", env::current_dir().ok()),
    ];
    let free = |(name, folder): (&str, Option<PathBuf>)| {
        // A folder that is yet to be made will be on its parent's disk.
        let space = folder?.ancestors().find_map(os::space)?;
        (space.total_bytes > 0).then(|| (name.to_owned(), space.free_bytes >> 20))
    };
    places.into_iter().filter_map(free).collect()
}
