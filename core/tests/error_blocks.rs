//! The parts of an error, as a rule sees them.

mod common;

use std::sync::LazyLock;

use common::*;
use gputriage_core::{RuleFile, Rules};

const PARTS: &str = "form type message rank node pid uncaught in_script file function source package caller missing module name argument header symbol path command binary";

static SHOWING: LazyLock<Rules> = LazyLock::new(|| {
    let detail: String = PARTS
        .split(' ')
        .map(|part| format!("{part}={{error.{part}|?}};"))
        .collect();
    let text = format!(
        "title = 't'\nexplanation = 'e'\nfault = 'code'\nsources = ['s']\n[[fix]]\nsummary = 's'\n\
         [[sign]]\nkeyword = 'quux'\npattern = 'quux'\nconfidence = 'certain'\ndetail = '{detail}'\nhits = ['quux']"
    );
    Rules::with_files(vec![RuleFile {
        path: "show-parts.toml".into(),
        text,
    }])
    .unwrap_or_else(|errors| panic!("{errors}"))
});

#[track_caller]
fn assert_parts(log: &str, expected: &[&str]) {
    let findings = gputriage_core::diagnose(&SHOWING, "log", log.as_bytes())
        .unwrap()
        .findings;
    let shown = &findings
        .iter()
        .find(|finding| finding.cause == "show-parts")
        .unwrap()
        .explanation;
    for part in expected {
        assert!(
            shown.split(';').any(|one| one == *part),
            "no {part} in {shown}"
        );
    }
}

#[test]
fn a_traceback_among_another_ranks_lines() {
    let log = "\
gpu07: [rank3]: Traceback (most recent call last):
gpu07: [rank3]:   File \"/srv/fit.py\", line 80, in <module>
gpu07: [rank3]:     main()
gpu07: [rank3]:   File \"/env/site-packages/tiles/io.py\", line 9, in load
gpu07: [rank3]:     return read(path)
gpu07: [rank3]:   File \"/env/site-packages/shards/core.py\", line 4, in read
gpu07: [rank1]:   File \"/env/site-packages/other/core.py\", line 4, in wait
gpu07: [rank3]:     return Reader(path, quux=1)
gpu07: [rank3]:            ^^^^^^^^^^^^^^^^^^^^
gpu07: [rank3]: TypeError: Reader() got an unexpected keyword argument 'quux'
";
    assert_parts(
        &log.replacen("quux=1", "mode=1", 1),
        &[
            "form=traceback",
            "type=TypeError",
            "rank=3",
            "node=gpu07",
            "uncaught=true",
            "in_script=false",
            "function=read",
            "source=return Reader(path, mode=1)",
            "package=shards",
            "caller=tiles",
            "argument=quux",
            "missing=quux",
        ],
    );
}

#[test]
fn the_tracebacks_of_notebooks_rich_and_pytest() {
    let notebook = "\
ImportError                               Traceback (most recent call last)
Cell In[3], line 2
      1 import os
----> 2 from tiles import load
      3 load()

ImportError: cannot import name 'quux' from 'tiles'
";
    assert_parts(
        notebook,
        &[
            "form=traceback",
            "in_script=true",
            "source=from tiles import load",
            "name=quux",
        ],
    );
    let rich = "\
╭──── Traceback (most recent call last) ────╮
│ /env/site-packages/tiles/io.py:9 in load  │
│                                           │
│    8 │   path = find()                    │
│ ❱  9 │   return read(path)                │
╰───────────────────────────────────────────╯
ShardsUneven: quux
";
    assert_parts(
        rich,
        &[
            "type=ShardsUneven",
            "uncaught=false",
            "package=tiles",
            "source=return read(path)",
        ],
    );
    let pytest = "tests/test_io.py:9: in test_load\n    load()\nE   ValueError: quux\n";
    assert_parts(
        pytest,
        &[
            "type=ValueError",
            "message=quux",
            "function=test_load",
            "file=tests/test_io.py",
        ],
    );
}

#[test]
fn errors_of_one_line() {
    for (line, parts) in [
        (
            "op.cpp:1:10: fatal error: quux.h: No such file or directory",
            &["form=compiler", "header=quux.h"][..],
        ),
        (
            "job.sh: line 7: quux: command not found",
            &["form=shell", "binary=quux"],
        ),
        (
            "(Trainer pid=311) 2025-01-02 10:00:00 - ERROR - quux",
            &["form=record", "message=quux", "pid=311"],
        ),
        ("  what():  quux", &["form=abort"]),
        (
            "job.sh: line 9:  4102 Segmentation fault   ./quux",
            &["form=exit"],
        ),
        (
            "ImportError: op.so: undefined symbol: quux",
            &["form=message", "symbol=quux", "package=?"],
        ),
        (
            "CalledProcessError: Command '['/usr/bin/quux', '-O3']' returned non-zero exit status 1.",
            &["binary=quux"],
        ),
    ] {
        assert_parts(line, parts);
    }
}

#[test]
fn an_unknown_error_of_a_gpu_component_gets_that_components_request() {
    for (line, request) in [
        ("CUDA error 719 at blur.cu:14", "compute-sanitizer"),
        (
            "jaxlib.xla_extension.XlaRuntimeError: INTERNAL: Failed to launch kernel",
            "jax",
        ),
        (
            "&&&& FAILED TensorRT.trtexec # trtexec --onnx=tiles.onnx",
            "trtexec --verbose",
        ),
    ] {
        let diagnosis = diagnose(line);
        assert_eq!(answer(&diagnosis), "undetermined");
        assert!(
            diagnosis.ask[0].commands.concat().contains(request),
            "{line}"
        );
    }
}

#[test]
fn an_error_is_read_through_the_exception_that_wraps_it() {
    let log = "\
Traceback (most recent call last):
  File \"/srv/nodes/blur.py\", line 3, in <module>
    from diffusers.loaders import tile_config
ImportError: cannot import name 'tile_config' from 'diffusers.loaders'

During handling of the above exception, another exception occurred:

Traceback (most recent call last):
  File \"/srv/nodes/blur.py\", line 5, in <module>
    raise ImportError(advice)
ImportError: Please update.
";
    assert_eq!(answer(&diagnose(log)), "package-version-mismatch");
}
