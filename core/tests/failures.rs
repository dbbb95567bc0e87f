//! Which error ended the run, and which of a failure's errors caused the others.

mod common;

use common::*;
use gputriage_core::diagnosis::Confidence;

const FINISHED: &str = "{'train_runtime': 512.3, 'train_samples_per_second': 31.2}\n";
const NEW_RUN: &str = "ada@box:~/run$ python fit.py --batch 2\n";
const TIME_OUT: &str = "[E101 10:00:00.1 ProcessGroupNCCL.cpp:616] [Rank 0] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=9, OpType=ALLREDUCE, Timeout(ms)=600000) ran for 600011 milliseconds before timing out.\n";

fn answer_to(parts: &[&str]) -> String {
    answer(&diagnose(parts.concat())).to_owned()
}

#[test]
fn a_wrapper_alone_asks_for_what_it_wraps() {
    let diagnosis = diagnose(LAUNCHER_SUMMARY);
    assert_eq!(answer(&diagnosis), "undetermined");
    assert!(diagnosis.ask[0].commands[0].starts_with("torchrun"));
}

#[test]
fn a_wrapper_folds_under_the_cause() {
    let diagnosis = diagnose([OUT_OF_MEMORY, OUT_OF_MEMORY, LAUNCHER_SUMMARY].concat());
    let [finding] = &diagnosis.findings[..] else {
        panic!("{:?}", diagnosis.findings);
    };
    assert_eq!(finding.cause, "gpu-out-of-memory");
    assert_eq!((finding.evidence.len(), finding.evidence[0].line), (1, 4));
    assert!(finding.symptoms[0].text.contains("ChildFailedError"));
}

#[test]
fn an_unknown_error_is_dug_out_from_under_its_wrappers() {
    let diagnosis = diagnose([KEY_ERROR, TIME_OUT, LAUNCHER_SUMMARY].concat());
    assert_eq!(answer(&diagnosis), "unrecognised");
    assert_eq!(diagnosis.error.unwrap().text, "KeyError: 'caption'");
    assert_eq!(
        answer_to(&[TIME_OUT, LAUNCHER_SUMMARY]),
        "collective-timeout"
    );
}

#[test]
fn the_last_of_several_runs_counts() {
    assert_eq!(
        answer_to(&[OUT_OF_MEMORY, NEW_RUN, KEY_ERROR]),
        "unrecognised"
    );
    assert_eq!(
        answer_to(&[KEY_ERROR, &steps(400), OUT_OF_MEMORY]),
        "gpu-out-of-memory"
    );
    assert_eq!(
        answer_to(&[OUT_OF_MEMORY, &steps(400), KEY_ERROR]),
        "unrecognised"
    );
    assert_eq!(
        answer_to(&[OUT_OF_MEMORY, LAUNCHER_SUMMARY, NEW_RUN, &steps(40)]),
        "no-failure"
    );
    assert_eq!(
        answer_to(&[FINISHED, NEW_RUN, OUT_OF_MEMORY]),
        "gpu-out-of-memory"
    );
}

#[test]
fn jobs_appended_without_a_banner_are_told_apart_by_the_launchers_last_word() {
    let chatter = "loading the next shard of the corpus\n".repeat(300);
    let log = [OUT_OF_MEMORY, LAUNCHER_SUMMARY, &chatter, KEY_ERROR];
    assert_eq!(answer_to(&log), "unrecognised");
    assert_eq!(
        answer_to(&[OUT_OF_MEMORY, &chatter, KEY_ERROR]),
        "gpu-out-of-memory"
    );
}

#[test]
fn an_earlier_runs_cause_is_only_a_guess() {
    let diagnosis = diagnose([OUT_OF_MEMORY, NEW_RUN, LAUNCHER_SUMMARY].concat());
    assert_eq!(answer(&diagnosis), "undetermined");
    assert_eq!(diagnosis.findings[0].cause, "gpu-out-of-memory");
}

#[test]
fn a_cause_is_found_far_above_other_ranks_noise() {
    for (noise, confidence) in [
        (TIME_OUT.repeat(5000), Confidence::Certain),
        (steps(20_000), Confidence::Likely),
    ] {
        let diagnosis = diagnose([&steps(9000), OUT_OF_MEMORY, &noise, LAUNCHER_SUMMARY].concat());
        assert_eq!(answer(&diagnosis), "gpu-out-of-memory");
        assert_eq!(diagnosis.findings[0].evidence[0].line, 9004);
        assert_eq!(diagnosis.findings[0].confidence, confidence);
    }
}

#[test]
fn a_status_is_told_from_thousands_of_lines_that_differ_only_in_it() {
    let exits = |status: u32, count| {
        format!("step: Process finished with exit code {status}\n").repeat(count)
    };
    let healthy = exits(0, 30_000);
    assert_eq!(answer_to(&[&healthy]), "no-failure");
    assert_eq!(
        answer_to(&[&healthy, &exits(1, 1), &exits(0, 9000)]),
        "undetermined"
    );
}

#[test]
fn a_line_that_was_refused_a_thousand_times_counts_once_the_next_line_completes_it() {
    let frames = |last: &str| format!("  File \"/srv/fit.py\", line 17, in load\n{last}\n");
    let stack_dumps = frames("    wait()").repeat(40_000);
    let log = [stack_dumps.as_str(), &frames("tiles.Oops: 7"), &stack_dumps].concat();
    let error = diagnose(log).error.unwrap();
    assert_eq!((error.text.as_str(), error.line), ("tiles.Oops: 7", 80_002));
}

#[test]
fn a_kill_after_a_real_error_is_the_clean_up() {
    let killed = "srun: error: gpu07: task 3: Killed\n";
    assert_eq!(answer_to(&[killed]), "host-out-of-memory");
    assert_eq!(answer_to(&[KEY_ERROR, killed]), "unrecognised");
}

#[test]
fn a_message_in_quoted_source_code_never_happened() {
    let notebook = "\
--> 211     raise RuntimeError(
    212         \"Cannot re-initialize CUDA in forked subprocess. To use CUDA with \"
    213     )
    214 # CUDA out of memory. Tried to allocate
";
    assert_eq!(answer_to(&[notebook, KEY_ERROR]), "unrecognised");
}

#[test]
fn a_warning_that_quotes_an_error_is_no_failure() {
    let warning = "/srv/fit.py:3: UserWarning: retrying after RuntimeError: CUDA out of memory. Tried to allocate 2.00 GiB\n";
    assert_eq!(answer_to(&[warning]), "no-failure");
}

#[test]
fn a_jobs_files_are_read_together() {
    let output = steps(400);
    let diagnosis = diagnose_files(&[("job.err", OUT_OF_MEMORY), ("job.out", &output)]);
    assert_eq!(answer(&diagnosis), "gpu-out-of-memory");
    assert_eq!(diagnosis.findings[0].evidence[0].file, "job.err");
    let ranks = diagnose_files(&[("rank0.log", TIME_OUT), ("rank1.log", KEY_ERROR)]);
    assert_eq!(ranks.error.unwrap().file, "rank1.log");
}

#[test]
fn a_log_that_stops_while_connecting_is_a_hang_unless_the_other_file_goes_on() {
    let connecting = "Initializing distributed: GLOBAL_RANK: 0, MEMBER: 1/2\n";
    let hang = diagnose(connecting);
    assert_eq!(answer(&hang), "undetermined");
    assert!(hang.ask[0].commands.concat().contains("py-spy"));
    assert_eq!(answer_to(&[connecting, &steps(5)]), "no-failure");
    let both = diagnose_files(&[("job.err", connecting), ("job.out", &steps(50))]);
    assert_eq!(answer(&both), "no-failure");
}

#[test]
fn one_ranks_own_error_is_kept_among_its_peers_repeats() {
    let of_rank = |rank: usize| {
        let lost = format!(
            "RuntimeError: [gloo/transport/tcp/pair.cc:534] Connection closed by peer [192.0.2.{rank}]:{}",
            4000 + rank
        );
        let error = if rank == 250 {
            "KeyError: 'caption'"
        } else {
            &lost
        };
        let traceback = UNCAUGHT.replace("KeyError: 'caption'", error);
        traceback
            .lines()
            .map(|line| format!("[rank{rank}]: {line}\n"))
            .collect::<String>()
    };
    let log: String = (0..500).map(of_rank).collect();
    assert_eq!(diagnose(log).error.unwrap().text, "KeyError: 'caption'");
}

#[test]
fn a_match_with_another_value_is_kept_among_repeats() {
    let refused = |arch| format!("nvcc fatal   : Unsupported gpu architecture 'compute_{arch}'\n");
    let diagnosis =
        diagnose([refused(35).repeat(40), refused(120), refused(35).repeat(40)].concat());
    let causes: Vec<&str> = diagnosis
        .findings
        .iter()
        .map(|finding| finding.cause.as_str())
        .collect();
    assert_eq!(causes, ["toolkit-dropped-arch", "toolkit-too-old-for-gpu"]);
}

#[test]
fn a_files_own_error_is_kept_after_thousands_of_files_with_another() {
    let mut files = vec![("rank.log", TIME_OUT); 9000];
    files.push(("last.log", UNCAUGHT));
    assert_eq!(diagnose_files(&files).error.unwrap().file, "last.log");
}

#[test]
fn a_run_that_begins_as_the_last_one_did_is_another_run() {
    let opening = "Reading the settings from tiles.yaml\n";
    let crashed = UNCAUGHT.replace("KeyError: 'caption'", OUT_OF_MEMORY.lines().last().unwrap());
    assert_eq!(
        answer_to(&[opening, &crashed, opening, UNCAUGHT]),
        "unrecognised"
    );
    assert_eq!(
        answer_to(&[opening, &crashed, UNCAUGHT]),
        "gpu-out-of-memory"
    );
}

#[test]
fn the_present_fault_outranks_one_from_before_a_restart() {
    let log = "\
Jun 02 09:00:01 box kernel: NVRM: API mismatch: the client has the version 560.35.03, but this kernel module has the version 555.42.06.
Jun 02 09:10:00 box kernel: Linux version 6.8.0-40-generic
Sep 09 21:40:00 box kernel: NVRM: Xid (PCI:0000:01:00): 79, pid=0, GPU has fallen off the bus.
";
    assert_eq!(answer_to(&[log]), "gpu-hardware-fault");
}

#[test]
fn a_caught_error_that_work_followed_is_not_blamed_for_a_later_crash() {
    let caught = KEY_ERROR.replace(
        "KeyError: 'caption'",
        "RuntimeError: CUDA error: unknown error",
    );
    assert_eq!(answer_to(&[&caught, &steps(1), UNCAUGHT]), "unrecognised");
    assert_eq!(answer_to(&[&caught, UNCAUGHT]), "undetermined");
}

#[test]
fn a_rule_for_a_whole_kind_of_error_takes_the_blame_from_no_other() {
    let missing = |module: &str| {
        UNCAUGHT.replace(
            "KeyError: 'caption'",
            &format!("ModuleNotFoundError: No module named '{module}'"),
        )
    };
    assert_eq!(answer(&diagnose(missing("tilekit"))), "dependency-missing");
    assert_eq!(answer(&diagnose(missing("flash_attn"))), "package-missing");
    let then_a_known_cause = format!("{}{OUT_OF_MEMORY}", missing("tilekit"));
    assert_eq!(answer(&diagnose(then_a_known_cause)), "gpu-out-of-memory");
    let after_an_unknown_error = format!("{UNCAUGHT}{}", missing("tilekit"));
    assert_eq!(answer(&diagnose(after_an_unknown_error)), "unrecognised");
}

#[test]
fn a_traceback_that_stops_at_its_raise_is_read_with_or_without_blank_lines() {
    let cut = "Traceback (most recent call last):\n  File \"/srv/fit.py\", line 9, in start\n    raise RuntimeError(\"Megatron requires CUDA";
    for text in [cut.to_owned(), cut.replace('\n', "\n\n")] {
        assert!(diagnose(text).error.unwrap().text.contains("requires CUDA"));
    }
}
