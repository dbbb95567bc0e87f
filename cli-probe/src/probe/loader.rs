//! Where the dynamic loader looks, and which CUDA libraries it can find twice.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};

use gputriage_core::report::DuplicateLibrary;
use gputriage_core::rules::Inventory;

use super::child::Runner;
use super::files::{entries, name_of, resolved};

pub struct Loader {
    /// The folders of `LD_LIBRARY_PATH`.
    pub library_path: Vec<PathBuf>,
    /// The 64-bit libraries in the system's cache.
    pub cached: Vec<PathBuf>,
}

impl Loader {
    pub fn read(runner: &Runner, root: &Path) -> Self {
        let listing = runner.run(root.join("sbin/ldconfig"), ["-p"]).output;
        let cached = listing.lines().filter_map(|line| {
            let (entry, path) = line.split_once(" => ")?;
            entry.split_once('(')?.1.contains("64").then(|| path.into())
        });
        let library_path = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
        Self {
            library_path: env::split_paths(&library_path).collect(),
            cached: cached.collect(),
        }
    }

    /// `search_path` is Python's, where wheels keep their own copies.
    pub fn duplicates(
        &self,
        search_path: &[PathBuf],
        inventory: &Inventory,
    ) -> Vec<DuplicateLibrary> {
        let libraries_in = |folders: &[PathBuf]| -> Vec<PathBuf> {
            folders.iter().flat_map(|folder| entries(folder)).collect()
        };
        let wheel_folders = search_path.iter().flat_map(|site| {
            let mut packages = entries(&site.join("nvidia"));
            packages.push(site.join("torch"));
            packages.into_iter().map(|package| package.join("lib"))
        });
        let in_wheels = libraries_in(&wheel_folders.collect::<Vec<_>>());
        let on_path = libraries_in(&self.library_path);

        let mut copies = BTreeMap::<String, Vec<&PathBuf>>::new();
        let all = on_path.iter().chain(&in_wheels).chain(&self.cached);
        for path in all.filter(|path| is_cuda_soname(&name_of(path), inventory) && path.exists()) {
            let known = copies.entry(name_of(path)).or_default();
            if !known.iter().any(|other| resolved(other) == resolved(path)) {
                known.push(path);
            }
        }
        copies.retain(|_, paths| paths.len() > 1);
        let from_wheel = |path: &PathBuf| {
            let file = resolved(path);
            in_wheels.iter().any(|other| resolved(other) == file)
        };
        let describe = |(name, paths): (String, Vec<&PathBuf>)| DuplicateLibrary {
            name,
            shadows_package: !from_wheel(paths[0]) && paths.iter().any(|path| from_wheel(path)),
            paths: paths.iter().map(|at| at.display().to_string()).collect(),
        };
        copies.into_iter().map(describe).collect()
    }
}

/// Such as `libcudnn.so.9`: the name that programs ask for. Other majors do not compete with it.
fn is_cuda_soname(name: &str, inventory: &Inventory) -> bool {
    let parts = name
        .strip_prefix("lib")
        .and_then(|rest| rest.split_once(".so."));
    parts.is_some_and(|(stem, major)| inventory.has_library(stem) && major.parse::<u32>().is_ok())
}
