//! Commands as they come out for each interpreter, installer and shell.

use gputriage_core::diagnosis::{Diagnosis, Fix};
use gputriage_core::report::{Python, Report};
use gputriage_core::{RuleFile, Rules, Triage, share};

const CMD: &str = "os=windows; shell=cmd";
const POWERSHELL: &str = "os=windows; shell=powershell";
const NOTEBOOK: &str = "shell=notebook";

/// A cause whose fixes are these, each with its lines.
fn rules(fixes: &[&str]) -> Rules {
    let fix = |(number, lines): (usize, &&str)| {
        let commands = serde_json::json!(lines.lines().collect::<Vec<_>>());
        format!("[[fix]]\nsummary = 'Fix {number}'\ncommands = {commands}\n")
    };
    let fixes: String = fixes.iter().enumerate().map(fix).collect();
    let text = format!(
        "title = 't'\nexplanation = 'e'\nfault = 'environment'\nsources = ['s']\n\
         [[sign]]\nkeyword = 'tiles are bent'\nconfidence = 'certain'\nhits = ['tiles are bent']\n{fixes}"
    );
    let path = "tiles-bent.toml".into();
    Rules::with_files(vec![RuleFile { path, text }]).unwrap()
}

fn diagnose(rules: &Rules, log: &str, facts: &str) -> Diagnosis {
    let mut triage = Triage::new(rules);
    let mut input = triage.open("log");
    input.feed(log.as_bytes()).unwrap();
    input.close().unwrap();
    for (name, value) in facts.split("; ").filter_map(|pair| pair.split_once('=')) {
        triage.supply(name, value).unwrap();
    }
    triage.diagnose()
}

fn fixes(rules: &Rules, above: &str, facts: &str) -> Vec<Fix> {
    let log = format!("{above}\nRuntimeError: tiles are bent\n");
    diagnose(rules, &log, facts).findings.remove(0).fixes
}

fn frame(path: &str) -> String {
    format!("Traceback (most recent call last):\n  File \"{path}\", line 3, in <module>")
}

/// Each row is a command as a rule writes it, and as it comes out under each of the facts. A dash is a fix left out.
fn assert_rewritten<const N: usize>(facts: [&str; N], rows: &[(&str, [&str; N])]) {
    let rules = rules(&rows.iter().map(|row| row.0).collect::<Vec<_>>());
    for (column, facts) in facts.iter().enumerate() {
        let fixes = fixes(&rules, "", facts);
        for (number, (written, wanted)) in rows.iter().enumerate() {
            let name = format!("Fix {number}");
            let fix = fixes
                .iter()
                .find(|fix| fix.summary.split('.').next() == Some(&name));
            let got = fix.map_or("-".into(), |fix| fix.commands.join("\n"));
            assert_eq!(got, wanted[column], "{written} under {facts}");
        }
    }
}

#[test]
fn commands_are_rewritten_for_cmd_and_powershell() {
    #[rustfmt::skip]
    assert_rewritten([CMD, POWERSHELL], &[
        ("{shell.export} A=b:1", ["set A=b:1", r#"$env:A = "b:1""#]),
        (r#"{shell.export} A="-x -y""#, [r#"set "A=-x -y""#, r#"$env:A = "-x -y""#]),
        ("export A=1 B=2", ["set A=1\nset B=2", "$env:A = \"1\"\n$env:B = \"2\""]),
        ("unset A", ["set A=", "$env:A = $null"]),
        ("A=1 fit --fast", ["set A=1\nfit --fast", "$env:A = \"1\"\nfit --fast"]),
        (r#"export PATH="$CUDA_HOME/bin:$PATH""#, [r#"set "PATH=%CUDA_HOME%/bin;%PATH%""#, r#"$env:PATH = "$env:CUDA_HOME/bin;$env:PATH""#]),
        (r#"set "PATH=%CUDA_HOME%\bin;%PATH%""#, [r#"set "PATH=%CUDA_HOME%\bin;%PATH%""#, r#"$env:PATH = "$env:CUDA_HOME\bin;$env:PATH""#]),
        ("{pip.install} numpy<2 'a>=1' jax[cuda12] > log", [r#"python -m pip install "numpy<2" "a>=1" "jax[cuda12]" > log"#; 2]),
        (r#"python3 -c 'print("a")'"#, [r#"python -c "print('a')""#; 2]),
        ("fit --list | grep -iE 'cuda|torch' | head", [r#"fit --list | findstr /i "cuda torch""#; 2]),
        ("rm -rf ~/.cache/tiles", [r#"rmdir /s /q "%USERPROFILE%\.cache\tiles""#, r#"Remove-Item -Recurse -Force -ErrorAction SilentlyContinue "$env:USERPROFILE\.cache\tiles""#]),
        ("if exist build rmdir /s /q build", ["if exist build rmdir /s /q build", "if (Test-Path build) { Remove-Item -Recurse -Force -ErrorAction SilentlyContinue build }"]),
        ("where nvcc && cmake -DARCH=8.6", ["where nvcc\ncmake -DARCH=8.6", "where.exe nvcc\ncmake \"-DARCH=8.6\""]),
        ("docker run -v /tmp/a:/a tiles", ["docker run -v /tmp/a:/a tiles"; 2]),
        ("model.half()", ["model.half()"; 2]),
        ("sudo nvidia-smi -r", ["-"; 2]),
        ("export A=$(command -v ptxas)", ["-"; 2]),
        ("export LD_PRELOAD=libtiles.so", ["-"; 2]),
        ("export CUDA_HOME=/usr/local/cuda", ["-"; 2]),
        ("{system.install} ninja-build", ["-"; 2]),
    ]);
}

#[test]
fn commands_are_rewritten_for_a_notebook() {
    #[rustfmt::skip]
    assert_rewritten([NOTEBOOK, "shell=notebook; os=windows"], &[
        ("{pip.install} numpy<2", [r#"%pip install "numpy<2""#; 2]),
        ("{shell.export} A=b", ["%env A=b"; 2]),
        ("unset A", ["import os; os.environ.pop('A', None)"; 2]),
        ("A=1 {pip.install} tiles", ["%env A=1\n%pip install tiles"; 2]),
        ("nvidia-smi -L", ["!nvidia-smi -L"; 2]),
        ("git clone tiles && cd tiles", ["!git clone tiles\n%cd tiles"; 2]),
        ("{pip.list} | grep torch", ["!python -m pip list | grep torch", r#"!python -m pip list | findstr /c:"torch""#]),
        (r#"export A="$B/c""#, [r#"import os; os.environ['A'] = os.popen('printf %s "$B/c"').read()"#, "import os; os.environ['A'] = os.path.expandvars('%B%/c')"]),
        ("model.half()", ["model.half()"; 2]),
    ]);
}

#[test]
fn commands_are_rewritten_for_the_installer_and_the_distribution() {
    #[rustfmt::skip]
    assert_rewritten(["installer=uv; interpreter=/srv/a b/bin/python", "installer=pdm; distro=arch", "installer=poetry; distro=rhel"], &[
        ("{pip.install} tiles", [r#"uv pip install --python "/srv/a b/bin/python" tiles"#, "pdm run python -m ensurepip\npdm run python -m pip install tiles", "poetry run python -m pip install tiles"]),
        ("python -m pip check", [r#"uv pip check --python "/srv/a b/bin/python""#, "pdm run python -m pip check", "poetry run python -m pip check"]),
        ("A=$(python a.py)", [r#"A=$("/srv/a b/bin/python" a.py)"#, "A=$(pdm run python a.py)", "A=$(poetry run python a.py)"]),
        ("gputriage probe", [r#"gputriage probe --python "/srv/a b/bin/python""#, "gputriage probe", "gputriage probe"]),
        (". new/bin/activate\npython a.py", [". new/bin/activate\npython a.py"; 3]),
        ("sudo apt-get install -y tiles", ["sudo apt-get install -y tiles", "-", "-"]),
    ]);
}

#[test]
fn python_is_the_one_that_failed() {
    let rules = rules(&["{pip.install} tiles"]);
    #[rustfmt::skip]
    let rows = [
        (frame("/srv/a/.venv/lib/python3.11/site-packages/a.py"), "/srv/a/.venv/bin/python"),
        (frame("/usr/local/lib/python3.10/dist-packages/a.py"), "python3"),
        (frame("/tmp/pip-build-env-a1/overlay/lib/python3.11/site-packages/a.py"), "python"),
        (frame("/scratch/t/tmpa1b2/.venv/lib/python3.11/site-packages/a.py"), "python"),
        (frame(r"E:\Comfy\python_embeded\Lib\site-packages\a.py"), r"E:\Comfy\python_embeded\python.exe"),
        (frame(r"E:\图片\python_embeded\Lib\site-packages\a.py"), r"E:\图片\python_embeded\python.exe"),
        (frame(r"E:\R&D\python_embeded\Lib\site-packages\a.py"), r".\python_embeded\python.exe"),
        (frame(r"D:\sd webui\venv\lib\site-packages\a.py"), r#""D:\sd webui\venv\Scripts\python.exe""#),
        (format!("PS D:\\> .\\webui.bat\n{}", frame(r"D:\sd webui\venv\lib\site-packages\a.py")), r#"& "D:\sd webui\venv\Scripts\python.exe""#),
    ];
    for (log, python) in rows {
        let commands = &fixes(&rules, &log, "")[0].commands;
        assert_eq!(*commands, [format!("{python} -m pip install tiles")]);
    }
}

#[test]
fn python_is_the_one_that_was_probed() {
    let rules = rules(&["{pip.install} tiles"]);
    #[rustfmt::skip]
    let rows = [
        ("/srv/a/bin/python", true, "", "python"),
        ("/srv/a/bin/python", false, "", "/srv/a/bin/python"),
        ("~/a/bin/python", false, "", "~/a/bin/python"),
        ("~/a b/bin/python", false, "", r#""$HOME/a b/bin/python""#),
        (r"~\a\python.exe", false, CMD, r#""%USERPROFILE%\a\python.exe""#),
        (r"~\a\python.exe", false, POWERSHELL, r#"& "$env:USERPROFILE\a\python.exe""#),
    ];
    for (executable, on_path, facts, python) in rows {
        let report = Report {
            schema: 1,
            python: Some(Python {
                executable: executable.into(),
                on_path: Some(on_path),
                ..Python::default()
            }),
            ..Report::default()
        };
        let commands = &fixes(&rules, &report.to_json(), facts)[0].commands;
        assert_eq!(*commands, [format!("{python} -m pip install tiles")]);
    }
}

#[test]
fn a_path_or_command_line_that_a_shell_would_act_on_is_not_used() {
    let rules = rules(&["python -V\ngputriage run -- YOUR_COMMAND"]);
    for mark in "$`;&|<>*?!%^'#{[".chars() {
        let unix = frame(&format!("/srv/a{mark}b/venv/lib/python3.11/fit.py"));
        let windows = frame(&format!(r"C:\a{mark}b\venv\Lib\fit.py"));
        let typed = format!("$ python fit.py a{mark}b\n{}", frame("fit.py"));
        for log in [unix, windows, typed] {
            let commands = &fixes(&rules, &log, "")[0].commands;
            assert_eq!(
                *commands,
                ["python -V", "gputriage run -- YOUR_COMMAND"],
                "{log}"
            );
        }
    }
}

#[test]
fn the_command_line_is_filled_in_if_it_started_the_script_that_failed() {
    let rules = rules(&["gputriage run -- YOUR_COMMAND"]);
    for (script, wanted) in [
        ("/srv/fit.py", "python fit.py --epochs 3"),
        ("/srv/serve.py", "YOUR_COMMAND"),
    ] {
        let log = format!("$ python fit.py --epochs 3\n{}", frame(script));
        let commands = &fixes(&rules, &log, "")[0].commands;
        assert_eq!(*commands, [format!("gputriage run -- {wanted}")]);
    }
}

#[test]
fn the_interpreters_path_is_redacted_for_others() {
    let rules = rules(&["{pip.install} tiles"]);
    for path in [
        "/home/okonkwo/acme merger/.venv/lib/python3.11/site-packages/a.py",
        r"C:\Users\okonkwo\acme merger\venv\Lib\site-packages\a.py",
        r"D:\okonkwo\acme\python_embeded\Lib\site-packages\a.py",
    ] {
        let log = format!("{}\nRuntimeError: tiles are bent\n", frame(path));
        let diagnosis = diagnose(&rules, &log, "");
        assert!(diagnosis.findings[0].fixes[0].commands[0].contains("okonkwo"));
        let shared = serde_json::to_string(&share::redact(&diagnosis).value).unwrap()
            + &share::reply(&diagnosis);
        assert!(
            !shared.contains("okonkwo") && !shared.contains("acme"),
            "{shared}"
        );
    }
}

#[test]
fn the_summary_says_what_the_place_adds() {
    let rules = rules(&["{shell.export} A=b", "{pip.install} tiles"]);
    let summaries = |facts| -> Vec<String> {
        let fixes = fixes(&rules, "", facts).into_iter();
        fixes.map(|fix| fix.summary).collect()
    };
    assert_eq!(summaries(CMD), ["Fix 0", "Fix 1"]);
    assert_eq!(
        summaries("os=windows"),
        [
            "Fix 0. Type this in Command Prompt (cmd), not in PowerShell",
            "Fix 1"
        ]
    );
    assert!(
        summaries(NOTEBOOK)
            .iter()
            .all(|it| it.contains("estart the notebook's kernel"))
    );
}

#[test]
fn only_the_form_that_the_lab_runs_is_proven() {
    let rules = Rules::builtin();
    let log = "Python 3.11.9\nA module that was compiled using NumPy 1.x cannot be run in\nNumPy 2.1.3 as it may crash.\nImportError: numpy.core.multiarray failed to import\n";
    let is_proven = |facts| {
        diagnose(&rules, log, facts).findings[0]
            .fixes
            .iter()
            .any(|fix| fix.proven)
    };
    assert!(is_proven("") && is_proven("interpreter=/srv/venv/bin/python"));
    for facts in [
        "installer=uv",
        "installer=poetry",
        CMD,
        POWERSHELL,
        NOTEBOOK,
        "os=macos",
    ] {
        assert!(!is_proven(facts), "{facts}");
    }
}
