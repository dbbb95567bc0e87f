//! Embeds `rules/` twice: as written, for `rules check` and `explain`, and as JSON
//! without the examples, which loads several times faster.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, process};

use serde_json::Value;

fn main() {
    if let Err(error) = embed() {
        eprintln!("{error}");
        process::exit(1);
    }
}

fn embed() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=../rules");
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../rules");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let (mut written, mut compact) = (String::from("&["), String::from("&["));
    for file in toml_files(&root)? {
        let path = file.strip_prefix(&root)?.to_string_lossy();
        let path = path.replace('\\', "/");
        let text = fs::read_to_string(&file)?;
        let mut value: Value =
            toml::from_str(&text).map_err(|error| format!("rules/{path}: {error}"))?;
        drop_examples(&mut value);
        writeln!(written, "({path:?}, {text:?}),")?;
        writeln!(compact, "({path:?}, {:?}),", value.to_string())?;
    }
    fs::write(out.join("rules_toml.rs"), written + "]")?;
    fs::write(out.join("rules_json.rs"), compact + "]")?;
    Ok(())
}

fn toml_files(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            files.extend(toml_files(&path)?);
        } else if path.extension().is_some_and(|ending| ending == "toml") {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}

fn drop_examples(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|name, _| name != "hits" && name != "misses");
            fields.values_mut().for_each(drop_examples);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_examples),
        _ => {}
    }
}
