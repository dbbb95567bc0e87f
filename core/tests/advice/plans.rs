//! Plans hold every pin in the generated tables, which are read here a second time, without the solver.

use std::collections::BTreeMap;

use gputriage_core::{InstallPlan, RuleFile, Rules, Triage, compat, diagnose};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use serde_json::Value;

use crate::RULES;

/// `facts` is `name=value;`.
fn plan(requirements: &str, facts: &str) -> InstallPlan {
    let mut triage = Triage::new(&RULES);
    for (name, value) in facts.split(';').filter_map(|it| it.trim().split_once('=')) {
        triage.supply(name, value).unwrap();
    }
    let requirements: Vec<&str> = requirements.split_whitespace().collect();
    triage.plan(&requirements).unwrap()
}

fn commands(plan: &InstallPlan) -> String {
    let all: Vec<String> = plan
        .steps
        .iter()
        .flat_map(|it| it.commands.clone())
        .collect();
    all.join("; ")
}

/// A release's exact pins that hold everywhere.
fn exact_pins(package: &str, version: &str) -> BTreeMap<String, String> {
    let path = format!(
        "{}/../rules/tables/releases/{package}.toml",
        env!("CARGO_MANIFEST_DIR")
    );
    let table: Value = toml::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
    let rows = table["releases"].as_array().unwrap();
    let at = rows
        .iter()
        .position(|row| row["version"] == version)
        .unwrap();
    let requires = rows[..=at]
        .iter()
        .rev()
        .find_map(|row| row["requires"].as_str());
    let pins = requires
        .unwrap_or_default()
        .split(' ')
        .filter(|pin| !pin.contains([';', '*', ',']));
    pins.filter_map(|pin| pin.split_once("=="))
        .map(|(name, version)| (name.into(), version.into()))
        .collect()
}

#[test]
fn a_server_brings_the_pytorch_that_it_pins() {
    let plan = plan("vllm==0.11.0", "gpu=H100; driver=570.26; python=3.12");
    assert_eq!(plan.packages["torch"], "2.8.0");
    assert!(commands(&plan).contains("torchvision==0.23.0"));
    assert!(commands(&plan).contains("\"transformers<4.5"), "{plan:?}");
}

#[test]
fn what_works_stays() {
    let installed =
        "gpu=A100; driver=570.26; python=3.11; torch=2.6.0; torch_cuda=12.4; transformers=4.51.3";
    assert_eq!(
        commands(&plan("xformers", installed)),
        "python -m pip install xformers==0.0.29.post3"
    );
    assert_eq!(plan("vllm", installed).packages["vllm"], "0.8.5.post1");
    assert!(plan("torch transformers", installed).steps.is_empty());
}

#[test]
fn flash_attn_gets_a_pytorch_that_it_has_a_wheel_for() {
    let plan = plan("flash-attn", "gpu=RTX 4090; driver=580.65; python=3.11");
    assert_eq!(
        (&*plan.packages["torch"], &*plan.packages["flash-attn"]),
        ("2.8.0", "2.8.3")
    );
    assert!(commands(&plan).contains("cu12torch2.8cxx11abiTRUE-cp311"));
}

#[test]
fn a_companion_is_of_a_time_when_the_index_had_its_cuda() {
    for (torch, cuda, companion) in [
        ("2.8.0", "12.8", "2.8.0"),
        ("2.11.0", "12.8", "2.11.0"),
        ("2.14.1", "13.2", "2.11.1"),
    ] {
        let facts = format!("gpu=H100; python=3.12; torch={torch}; torch_cuda={cuda}");
        assert_eq!(plan("torchaudio", &facts).packages["torchaudio"], companion);
    }
}

#[test]
fn the_release_that_is_listed_is_the_one_that_is_built() {
    let installed = "gpu=A100; driver=570.26; python=3.11; torch=2.6.0; torch_cuda=12.4";
    for (wanted, facts, release) in [
        ("flash-attn", installed, "2.7.4.post1"),
        ("flash-attn==2.6.3", installed, "2.6.3"),
        ("mamba-ssm", installed, "2.3.1"),
        ("mamba-ssm==2.2.4", installed, "2.2.4"),
        (
            "flash-attn vllm==0.17.0",
            "gpu=H100; python=3.12",
            "2.8.3.post2",
        ),
    ] {
        let plan = plan(wanted, facts);
        let name = wanted.split(['=', ' ']).next().unwrap();
        assert_eq!(plan.packages[name], release);
        assert!(commands(&plan).contains(release), "{plan:?}");
    }
}

#[test]
fn a_plan_keeps_to_the_request_and_the_system() {
    for (wanted, facts, says) in [
        ("torch==2.5.1+cu118", "gpu=A100", "/whl/cu118"),
        ("diffusers[training]", "gpu=A100", "\"diffusers[training]=="),
        (
            "xformers==0.0.22",
            "gpu=A100",
            "pip install xformers==0.0.22",
        ),
        ("torch", "gpu=A100; glibc=2.17", "torch==2.6.0"),
        ("triton", "gpu=RTX 3060; os=windows", "triton-windows=="),
        ("flash-attn", "gpu=GH200", "--no-build-isolation"),
    ] {
        let commands = commands(&plan(wanted, &format!("python=3.11; {facts}")));
        assert!(commands.contains(says), "{wanted}: {commands}");
    }
}

#[test]
fn transformers_is_one_that_does_not_switch_pytorch_off() {
    let plan = plan("transformers", "gpu=A100; python=3.11; torch=2.1.2");
    assert_eq!(plan.packages["torch"], "2.1.2");
    assert!(plan.packages["transformers"].starts_with("4."), "{plan:?}");
}

#[test]
fn a_dependency_is_listed_only_if_its_release_is_certain() {
    let packages = plan("vllm==0.11.0", "gpu=H100; python=3.12").packages;
    assert!(packages.contains_key("torchvision") && !packages.contains_key("numpy"));
}

#[test]
fn an_obstacle_names_the_clash_and_leaves_no_step() {
    for (requirements, facts, says) in [
        ("vllm==0.11.0 torch==2.6.0", "gpu=A100", "`torch==2.6.0`"),
        ("vllm", "gpu=GTX 1080", "compute capability 6.1"),
        ("flash-attn>=2", "gpu=T4", "compute capability 7.5"),
        (
            "flash-attn",
            "gpu=T4; torch=2.6.0",
            "compute capability 7.5",
        ),
        ("torch==2.4.1", "gpu=RTX 5090", "compute capability 12.0"),
        ("torch", "gpu=RTX 5090; glibc=2.17", "later glibc"),
        ("jax[cuda12]", "gpu=A100", "only for PyTorch"),
        ("vllm sglang", "gpu=A100", "an environment of its own"),
        ("sglang", "os=windows", "WSL 2"),
        (
            "vllm>=0.20",
            "gpu=H100; driver=550.54",
            "Update the driver to 580",
        ),
        (
            "torch",
            "gpu=RTX 5090; driver=470.57",
            "driver to 570 or later",
        ),
        (
            "torch",
            "gpu=RTX 5090; driver=550.54",
            "needs driver 570 or later",
        ),
        ("torch", "gpu=V100; driver=595.45", "the 580 branch"),
        ("trl>=0.14", "python=3.8", "Python 3.9"),
        ("torch", "gpu=AMD Radeon RX 7900 XTX", "only for NVIDIA"),
        ("transformers>=99", "gpu=H100", "Check the version"),
        ("left-pad", "gpu=H100", "no table of `left-pad`"),
    ] {
        let plan = plan(requirements, facts);
        assert!(
            plan.obstacle.as_ref().is_some_and(|it| it.contains(says)),
            "{requirements}: {plan:?}"
        );
        assert!(plan.steps.is_empty() && plan.packages.is_empty());
    }
}

#[test]
fn the_look_up_and_the_plan_name_one_driver() {
    let mut compared = 0;
    for gpu in compat::gpus(&RULES) {
        let plan = plan(
            "torch",
            &format!("compute_capability={}; python=3.11", gpu.id),
        );
        let Some(step) = plan.steps.first() else {
            continue;
        };
        let is_planned = |it: &&compat::Wheel| {
            step.summary
                .contains(&format!("{}+{}", it.torch, it.variant))
        };
        if let Some(wheel) = gpu.wheels.iter().find(is_planned) {
            let needs = format!("needs driver {} or later", wheel.driver.as_ref().unwrap());
            assert!(step.summary.contains(&needs), "{}: {step:?}", gpu.id);
            compared += 1;
        }
    }
    assert!(compared >= 10, "{compared}");
    let newest = compat::gpu(&RULES, "RTX 5090").unwrap();
    let drivers = newest.wheels.iter().filter_map(|it| it.driver.as_deref());
    assert_eq!(drivers.min(), Some("570"));
}

#[test]
fn no_triton_is_listed_for_a_gpu_that_it_does_not_support() {
    let newest = |gpu| {
        let wheels = compat::gpu(&RULES, gpu).unwrap().wheels;
        wheels.into_iter().find_map(|wheel| wheel.triton)
    };
    assert_eq!(newest("V100").as_deref(), Some("3.2.0"));
    assert_eq!(newest("GTX 1080"), None);
    let says_so = |gpu| {
        plan("torch", gpu).steps[0]
            .summary
            .contains("only up to 3.2")
    };
    assert!(says_so("gpu=V100") && !says_so("gpu=A100"));
    let on_windows = plan("torch", "gpu=GTX 1080; os=windows; driver=581.57");
    assert_eq!(on_windows.obstacle, None);
}

#[test]
fn what_is_newer_than_the_tables_is_said_to_be() {
    let note = |log: &str| {
        diagnose(&RULES, "log", log.as_bytes())
            .unwrap()
            .beyond_tables
    };
    assert!(
        note("transformers 5.999.0\n")
            .unwrap()
            .contains("Transformers 5.999.0")
    );
    assert!(
        note("GPU 0: NVIDIA GeForce RTX 9090\n")
            .unwrap()
            .contains("RTX 9090")
    );
    assert_eq!(
        note("transformers 4.57.1\nGPU 0: NVIDIA GeForce RTX 4090\n"),
        None
    );
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(48))]

    #[test]
    fn a_plan_holds_every_exact_pin_and_strands_nothing(
        wanted in subsequence(vec!["vllm", "sglang", "xformers", "torchvision", "unsloth", "trl", "flash-attn"], 1..3),
        gpu in select(vec!["V100", "T4", "A100", "H100", "RTX 5090"]),
        driver in select(vec!["470.57", "535.104", "570.26", "595.45"]),
        python in select(vec!["3.9", "3.10", "3.12", "3.13"]),
        installed in select(vec!["", "torch=2.4.0; vllm=0.6.2", "torch=2.3.1; xformers=0.0.27; torchvision=0.18.1"]),
    ) {
        let plan = plan(&wanted.join(" "), &format!("gpu={gpu}; driver={driver}; python={python}; {installed}"));
        prop_assert_eq!(plan.obstacle.is_some(), plan.packages.is_empty());
        for name in wanted.iter().filter(|_| plan.obstacle.is_none()) {
            prop_assert!(plan.packages.contains_key(*name));
        }
        for (package, version) in &plan.packages {
            for (other, pinned) in exact_pins(package, version) {
                let chosen = plan.packages.get(&other).map(|it| it.trim_end_matches(".0"));
                prop_assert!(chosen.is_none_or(|it| it == pinned.trim_end_matches(".0")), "{} {} pins {}=={}", package, version, other, pinned);
            }
        }
    }
}

#[test]
fn a_fix_says_in_which_direction_a_release_changes() {
    let rules = Rules::builtin();
    let removed = "ImportError: cannot import name 'top_k_top_p_filtering' from 'transformers'";
    let added = "ImportError: cannot import name 'EncoderDecoderCache' from 'transformers'";
    for (stated, error, start) in [
        (
            "transformers 4.44.2",
            removed,
            "Downgrade Transformers from 4.44.2 to 4.38.",
        ),
        ("", removed, "Downgrade Transformers to 4.38."),
        (
            "transformers 4.40.2",
            added,
            "Upgrade Transformers from 4.40.2 to 4.43.",
        ),
        ("", added, "Upgrade Transformers to 4.43."),
    ] {
        let log = format!("{stated}\n{error}\n");
        let diagnosis = gputriage_core::diagnose(&rules, "log", log.as_bytes()).unwrap();
        let fixes = &diagnosis.findings[0].fixes;
        assert!(
            fixes.iter().any(|fix| fix.summary.starts_with(start)),
            "{fixes:?}"
        );
    }
    assert!(
        plan("transformers", "os=linux").steps[0]
            .summary
            .starts_with("Install ")
    );
}

#[test]
fn a_refusal_asks_for_nothing() {
    let plan = plan("vllm", "os=macos");
    assert!(plan.obstacle.unwrap().contains("macOS") && plan.ask.is_empty());
}

#[test]
fn a_custom_folder_brings_newer_tables() {
    let file = |path: &str, text: &str| RuleFile {
        path: path.into(),
        text: text.into(),
    };
    let releases = "title = 'flash-attn'\nday = '2030-01-01'\nseries = 2\nreleases = [\
                    { version = '8.0.0', day = '2029-01-01' }, { version = '9.0.0', day = '2030-01-01' }]";
    let files = vec![
        file("tables/releases/flash-attn.toml", releases),
        file(
            "tables/history/flash-attn.toml",
            "[modules.flash_attn]\n'9.0..' = 'tile'",
        ),
    ];
    let rules = Rules::with_files(files).unwrap();
    let log = b"ImportError: cannot import name 'tile' from 'flash_attn'";
    let diagnosis = diagnose(&rules, "log", log).unwrap();
    assert!(
        diagnosis.findings[0]
            .explanation
            .contains("came with flash-attn 9.0")
    );
    let tables = compat::provenance(&rules);
    assert!(
        tables.iter().any(|table| table.subject == "flash-attn"),
        "the table of wheels stays"
    );
}

#[test]
fn an_installer_may_not_replace_a_pytorch_of_unknown_release() {
    let cause = "title = 'Tiles'\nexplanation = 'Tiles.'\nfault = 'environment'\nsources = ['none']\n\
        [[sign]]\nkeyword = 'tiles are stale'\nhits = ['TileError: tiles are stale']\n\
        [[fix]]\nrecipe = 'install-packages'\nwith = { wants = 'bitsandbytes==0.48.2' }\n";
    let (path, text) = ("stale-tiles.toml".into(), cause.into());
    let rules = Rules::with_files(vec![RuleFile { path, text }]).unwrap();
    let last_command = |known: &str| {
        let log = format!("{known}\nTileError: tiles are stale\n");
        let diagnosis = diagnose(&rules, "log", log.as_bytes()).unwrap();
        diagnosis.findings[0].fixes[0]
            .commands
            .last()
            .unwrap()
            .clone()
    };
    assert!(last_command("").ends_with("install -c keep-torch.txt bitsandbytes==0.48.2"));
    assert!(last_command("torch 2.6.0").ends_with("install bitsandbytes==0.48.2"));
}

#[test]
fn a_package_must_take_the_triton_that_the_installed_pytorch_brought() {
    let with = |torch: &str| {
        let machine =
            format!("gpu=A100; driver=570.26; python=3.11; torch_cuda=12.4; torch={torch}");
        plan("bitsandbytes>=0.43,<0.45", &machine).packages["torch"].clone()
    };
    assert_eq!([with("2.5.1"), with("2.6.0")], ["2.5.1", "2.5.1"]);
}

#[test]
fn a_bound_that_no_wheel_meets_asks_for_another_python_and_not_for_a_far_older_release() {
    let plan = plan("transformers<4.34", "os=linux; python=3.12; torch=2.4.1");
    assert!(
        plan.obstacle
            .as_ref()
            .is_some_and(|it| it.contains("Python 3.11")),
        "{plan:?}"
    );
}
