//! Takes what identifies a person or a machine out of a report, which is meant to be posted in public.

use std::env;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use gputriage_core::report::Report;
use gputriage_core::share::redact_names;
use regex::bytes::{Regex, RegexBuilder};
use serde_json::Value;

use super::files::{name_of, resolved, variable};
use super::os;

/// Fields that hold a version, a product's name or a word of the format. All others are scrubbed.
const FIXED_FIELDS: &str = "arch call check compute_capability compute_mode container device_nodes \
    device_nodes_denied distribution family found_by kernel kernel_driver kind missing_headers name \
    os packages status variable version";

/// Account and host names that identify nobody, and that are also words of paths and messages.
const COMMON_NAMES: &str = "app bin build cc conda cuda debian dev docker gcc gpu home lib linux \
    local localhost nvidia opt python pytorch root tmp torch triton ubuntu user usr";

/// Beyond what `redact_names` finds in any log.
const PATTERNS: [(&str, &str); 4] = [
    (r#"(?i)\b[a-z][a-z0-9+]*://[^\s'"]+"#, "URL"),
    (r"\b(GPU|MIG)-[0-9a-fA-F]{2,}[0-9a-fA-F-]*\b", "$1-UUID"),
    (r"(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "UUID"),
    // A network interface that is named after its hardware address.
    (r"(?i)\b(enx|wlx)[0-9a-f]{12}\b", "${1}ADDRESS"),
];

const NOT_MASKED: &str =
    "the probe's report is withheld, because private names could not be masked in it";

fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// The accounts of whoever runs this.
pub fn local_users() -> Vec<String> {
    let stated = ["USER", "LOGNAME", "USERNAME", "SUDO_USER", "SLURM_JOB_USER"].map(variable);
    let home = env::home_dir().filter(|home| home.parent().is_some());
    let others = [os::user_name(), home.as_deref().map(name_of)];
    stated.into_iter().chain(others).flatten().collect()
}

/// The names of this machine and of the one that submitted its job, with and without their domains.
pub fn local_hosts() -> Vec<String> {
    let stated = [
        "HOSTNAME",
        "COMPUTERNAME",
        "SLURMD_NODENAME",
        "SLURM_SUBMIT_HOST",
    ]
    .map(variable);
    let full = stated.into_iter().chain([os::host_name()]).flatten();
    let both = full.flat_map(|full| [full.split('.').next().map(str::to_owned), Some(full)]);
    both.flatten().collect()
}

pub struct Scrubber {
    rules: Vec<(Regex, String)>,
}

impl Scrubber {
    pub fn for_this_machine(scratch: Option<&Path>) -> Result<Self> {
        let home = env::home_dir().filter(|home| home.parent().is_some());
        let mut folders = Vec::new();
        for (folder, short) in [(scratch, "$$TMPDIR"), (home.as_deref(), "~")] {
            let spellings = folder.into_iter().flat_map(|at| [resolved(at), at.into()]);
            folders.extend(spellings.map(|at| (at.display().to_string(), short)));
        }
        let users = local_users().into_iter().map(|name| (name, "USER"));
        let hosts = local_hosts().into_iter().map(|name| (name, "HOST"));
        Self::new(folders, users.chain(hosts).collect()).context(NOT_MASKED)
    }

    fn new(folders: Vec<(String, &str)>, mut names: Vec<(String, &str)>) -> Result<Self> {
        let mut rules = Vec::new();
        for (folder, short) in folders {
            let folder = regex::escape(folder.trim_end_matches(['/', '\\']));
            let pattern = format!(r"(^|[^\w./-]|-[IL]){folder}($|[^\w.-])");
            rules.push((pattern, format!("${{1}}{short}${{2}}")));
        }
        names.retain(|(name, _)| {
            name.contains(char::is_alphabetic) && !is_among(&name.to_lowercase(), COMMON_NAMES)
        });
        names.sort_by_key(|(name, _)| std::cmp::Reverse(name.len()));
        for (name, mask) in names {
            // The shorter a name, the likelier that it is part of an innocent word.
            let (before, after) = match name.len() {
                ..=2 => (r"[/\\]", r"[/\\:]|$"),
                3..=5 => ("^|[^A-Za-z0-9]", "[^A-Za-z]|$"),
                _ => ("", ""),
            };
            let pattern = format!("({before})(?i:{})({after})", regex::escape(&name));
            rules.push((pattern, format!("${{1}}{mask}${{2}}")));
        }
        rules.extend(PATTERNS.map(|(pattern, mask)| (pattern.to_owned(), mask.to_owned())));
        let compile = |(pattern, mask): (String, String)| {
            let regex = RegexBuilder::new(&pattern).unicode(false).build();
            // The library's own message would quote the name.
            Ok((
                regex.map_err(|_| anyhow!("a name of this machine cannot be searched for"))?,
                mask,
            ))
        };
        let rules = rules.into_iter().map(compile).collect::<Result<_>>()?;
        Ok(Self { rules })
    }

    fn text(&self, text: &str) -> String {
        let mut bytes = text.as_bytes().to_vec();
        for (regex, mask) in &self.rules {
            // Twice: neighbouring matches share the character between them.
            for _ in 0..2 {
                bytes = regex.replace_all(&bytes, mask.as_bytes()).into_owned();
            }
        }
        redact_names(&String::from_utf8_lossy(&bytes))
    }

    fn value(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.text(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.value(item)),
            Value::Object(fields) => {
                let free = fields
                    .iter_mut()
                    .filter(|(key, _)| !is_among(key, FIXED_FIELDS));
                free.for_each(|(_, field)| self.value(field));
            }
            _ => {}
        }
    }

    /// Goes through the JSON, so that a new field is scrubbed without anyone thinking of it.
    pub fn report(&self, report: &Report) -> Result<Report> {
        let mut json = serde_json::to_value(report).context(NOT_MASKED)?;
        self.value(&mut json);
        serde_json::from_value(json).context(NOT_MASKED)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_what_identifies_and_keeps_the_rest() {
        let names = [
            ("mara", "USER"),
            ("jörg", "USER"),
            ("cuda", "USER"),
            ("gpunode17", "HOST"),
        ];
        let names = names.map(|(name, mask)| (name.to_owned(), mask));
        let scrubber = Scrubber::new(vec![("/nfs/u/mara".into(), "~")], names.to_vec()).unwrap();
        for (text, expected) in [
            ("/nfs/u/mara/lib:/nfs/u/mara:/nfs/u/mara/x", "~/lib:~:~/x"),
            ("-I/nfs/u/mara/include", "-I~/include"),
            (
                "/scratch/mara/mara_env/marathon",
                "/scratch/USER/USER_env/marathon",
            ),
            ("/opt/jörg/env", "/opt/USER/env"),
            ("/home/other/lib", "/home/USER/lib"),
            ("GPUNODE17:41:41 [0] 10.2.0.17", "HOST:41:41 [0] 192.0.2.1"),
            (
                "fe80::1c2a:3ff:fe4b:1 enx00e04c680a1f",
                "2001:db8::1 enxADDRESS",
            ),
            (
                "GPU-8932f937,MIG-0a1b2c3d-0000-1111-2222-333344445555",
                "GPU-UUID,MIG-UUID",
            ),
            (
                "-DAPI_TOKEN=abc123xyz https://u:p@example.org/x",
                "-DAPI_TOKEN=REDACTED URL",
            ),
            ("hf_aaaaaaaaaaaaaaaaaaaaaaaa", "REDACTED"),
        ] {
            assert_eq!(scrubber.text(text), expected);
        }
        for kept in [
            "/usr/local/cuda/lib64/libcudnn.so.9.1.0.70",
            "a.c:1:10: std::function",
            "560.35.03",
            // Fixes are made from these.
            "/scratch/cuda-12.1/lib64:/sw/stack7/MLNX_OFED_LINUX-23.10.1.1",
        ] {
            assert_eq!(scrubber.text(kept), kept);
        }
    }

    #[test]
    fn a_mask_that_cannot_be_made_is_an_error() {
        let too_long_for_a_pattern = "mara".repeat(200_000);
        let error = Scrubber::new(Vec::new(), vec![(too_long_for_a_pattern, "USER")]).err();
        assert!(!error.unwrap().to_string().contains("mara"));
    }
}
