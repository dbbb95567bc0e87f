#![allow(dead_code, reason = "each test file uses its own share of these")]

use std::sync::LazyLock;

use gputriage_core::{Diagnosis, Rules, Triage};

pub static RULES: LazyLock<Rules> = LazyLock::new(Rules::builtin);

pub const OUT_OF_MEMORY: &str = "\
Traceback (most recent call last):
  File \"/srv/fit.py\", line 41, in step
    logits = model(batch)
torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 96.00 GiB. GPU 0 has a total capacity of 23.55 GiB of which 20.10 GiB is free.
";

/// It starts at the program's outermost frame. The other two start at a handler, so they were caught.
pub const UNCAUGHT: &str = "\
Traceback (most recent call last):
  File \"/srv/fit.py\", line 80, in <module>
    main()
  File \"/srv/fit.py\", line 17, in main
    return row[\"caption\"]
KeyError: 'caption'
";

pub const KEY_ERROR: &str = "\
Traceback (most recent call last):
  File \"/srv/fit.py\", line 17, in load
    return row[\"caption\"]
KeyError: 'caption'
";

pub const LAUNCHER_SUMMARY: &str = "\
Traceback (most recent call last):
  File \"/opt/env/bin/torchrun\", line 8, in <module>
    sys.exit(main())
torch.distributed.elastic.multiprocessing.errors.ChildFailedError:
";

pub fn steps(count: usize) -> String {
    let step = |n| format!("{{'loss': 1.{n:04}, 'grad_norm': 0.8, 'epoch': 0.{n:04}}}\n");
    (0..count).map(step).collect()
}

pub fn diagnose(log: impl AsRef<[u8]>) -> Diagnosis {
    gputriage_core::diagnose(&RULES, "job.log", log.as_ref()).unwrap()
}

pub fn diagnose_files(files: &[(&str, &str)]) -> Diagnosis {
    let mut triage = Triage::new(&RULES);
    for (name, text) in files {
        let mut input = triage.open(name);
        input.feed(text.as_bytes()).unwrap();
        input.close().unwrap();
    }
    triage.diagnose()
}

/// The cause if there is a diagnosis, else the verdict.
pub fn answer(diagnosis: &Diagnosis) -> &str {
    match diagnosis.verdict.name() {
        "diagnosed" => &diagnosis.findings[0].cause,
        verdict => verdict,
    }
}
