//! No modules of this crate import each other in a circle.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// Each module's source without its tests, by its path from the crate's root, as `page::app`.
type Sources = BTreeMap<String, String>;

fn read_modules(folder: &Path, prefix: &str, sources: &mut Sources) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        if path.is_dir() {
            read_modules(&path, &format!("{prefix}{name}::"), sources);
        } else {
            let text = fs::read_to_string(&path).unwrap();
            let code = text.split("#[cfg(test)]").next().unwrap();
            assert!(!code.contains("super::"), "{path:?}: write `crate::`");
            let module = format!("{prefix}{name}").replace("::mod", "");
            sources.insert(module, code.to_owned());
        }
    }
}

/// The paths after each `crate::`, with `a::{b, c}` written out as `a::b` and `a::c`.
fn paths(code: &str) -> Vec<String> {
    let expand = |rest: &str| {
        let tail = rest.trim_start_matches(|c: char| c.is_alphanumeric() || "_:".contains(c));
        let path = &rest[..rest.len() - tail.len()];
        let list = tail.strip_prefix('{').and_then(|it| it.split_once('}'));
        let names = list.map_or("", |(names, _)| names).split(',');
        let paths = names.map(|name| format!("{path}{}", name.trim()));
        paths.collect::<Vec<_>>()
    };
    code.split("crate::").skip(1).flat_map(expand).collect()
}

/// The modules that are in a circle or import from one. A module counts as importing its children.
fn in_circles(sources: &Sources) -> Vec<&str> {
    let modules = || sources.keys().map(String::as_str);
    let is_within =
        |path: &str, module: &str| format!("{path}::").starts_with(&format!("{module}::"));
    let imports = |module: &str| -> BTreeSet<&str> {
        let owner = |path: String| modules().rfind(|other| is_within(&path, other));
        let named = paths(&sources[module]).into_iter().filter_map(owner);
        let children = modules().filter(|other| is_within(other, module));
        named
            .chain(children)
            .filter(|other| *other != module)
            .collect()
    };
    let mut left: Vec<&str> = modules().collect();
    while let Some(free) =
        (left.iter()).position(|module| imports(module).iter().all(|other| !left.contains(other)))
    {
        left.remove(free);
    }
    left
}

#[test]
fn no_modules_import_each_other() {
    let mut sources = Sources::new();
    read_modules(Path::new("src"), "", &mut sources);
    assert_eq!(in_circles(&sources), [""; 0]);

    // The check does notice a circle, between siblings or with a parent.
    for (module, import) in [
        ("page::result", "use crate::page::{browser, app};"),
        ("worker::logs", "crate::worker::scope()"),
    ] {
        let mut changed = sources.clone();
        changed.get_mut(module).unwrap().push_str(import);
        assert!(in_circles(&changed).contains(&module), "{import}");
    }
}
