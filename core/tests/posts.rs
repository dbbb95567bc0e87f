//! A person's sentences neither raise an error nor mend one.

mod common;

use common::*;

const ERROR: &str = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB";

#[test]
fn a_wish_a_denial_or_a_solved_problem_is_not_the_failure() {
    for post in [
        format!("It would be nice if the loader caught {ERROR}."),
        format!("A question on batch sizes\n\nI do not get {ERROR} with this size, is that luck?"),
    ] {
        assert_eq!(answer(&diagnose(post)), "no-failure");
    }
    for post in [
        format!(
            "At first:\n{OUT_OF_MEMORY}\nI fixed that with a smaller batch, and now I get:\n{UNCAUGHT}"
        ),
        format!("{UNCAUGHT}\nLast week I also had {ERROR}"),
    ] {
        assert_eq!(diagnose(post).error.unwrap().text, "KeyError: 'caption'");
    }
}

#[test]
fn an_error_in_a_sentence_or_a_title_counts_where_no_log_has_one() {
    for post in [
        format!("When I train, I get {ERROR}"),
        format!("Training dies with {ERROR}\n\n{LAUNCHER_SUMMARY}"),
    ] {
        assert_eq!(answer(&diagnose(post)), "gpu-out-of-memory");
    }
}

#[test]
fn an_error_in_the_title_is_read_with_the_facts_of_the_body() {
    let title =
        "Kernel stops with LLVM ERROR: Cannot select: intrinsic %llvm.nvvm.shfl.sync.bfly.i32\n\n";
    assert_eq!(
        answer(&diagnose(format!("{title}GPU 0: Tesla P100-PCIE-16GB\n"))),
        "gpu-too-old-for-triton"
    );
}

#[test]
fn a_failure_told_in_words_asks_for_the_output() {
    for post in [
        format!("Training hangs in the second epoch\n\n{}", steps(30)),
        format!("{}\nAfter this my machine freezes.", steps(300)),
        "The new sampler\n\nDoes not work with two cards.".into(),
        "训练的时候报错\n\n请看下面".into(),
    ] {
        let diagnosis = diagnose(post);
        assert_eq!(answer(&diagnosis), "undetermined");
        assert!(diagnosis.ask[0].commands[0].starts_with("gputriage run"));
    }
}

#[test]
fn a_post_needs_no_word_of_complaint_unless_its_run_works() {
    let post = "Purple squares\n\nI see them in each picture.\n";
    assert_eq!(answer(&diagnose(post)), "undetermined");
    assert_eq!(
        answer(&diagnose(post.to_owned() + &steps(20))),
        "no-failure"
    );
    let with_anothers_word = format!("{post}Process finished with exit code 0\n");
    assert_eq!(answer(&diagnose(with_anothers_word)), "undetermined");
    assert_eq!(answer(&diagnose("Thanks!\n\nI like it.\n")), "no-failure");
}

#[test]
fn a_complaint_outweighs_the_records_below_a_traceback() {
    let records = "2025-01-02 10:00:01 - INFO - a worker is closed\n".repeat(10);
    let post = |after: &str| diagnose(format!("The export fails\n\n{KEY_ERROR}{after}"));
    assert_eq!(post(&records).error.unwrap().text, "KeyError: 'caption'");
    assert_eq!(answer(&post(&steps(20))), "undetermined");
}

#[test]
fn a_models_sample_is_no_complaint() {
    let log = [
        steps(200),
        "Once I tried to fly, but my wings were broken.\n".into(),
        steps(20),
    ];
    assert_eq!(answer(&diagnose(log.concat())), "no-failure");
}

#[test]
fn a_warning_is_the_lead_where_the_error_itself_is_missing() {
    let warning =
        "a.py:9: UserWarning: NVIDIA driver on your system is too old (found version 11040)\n";
    let frames =
        "Traceback (most recent call last):\n  File \"fit.py\", line 9, in <module>\n    main()\n";
    let cut_off = diagnose(format!("{warning}{frames}"));
    assert_eq!(cut_off.findings[0].cause, "driver-too-old");
    let whole = diagnose(format!("{warning}{frames}KeyError: 'label'\n"));
    assert_eq!((answer(&whole), whole.findings.len()), ("unrecognised", 0));
}

#[test]
fn a_harmless_notice_does_not_take_back_a_complaint_on_its_line() {
    let notice = "ERROR: plotkit 1.2 has requirement six==1.15, but you'll have six 1.16.0 which is incompatible.";
    assert_eq!(answer(&diagnose(notice)), "no-failure");
    let post = format!("Which six should I install?\n\nI got an error \"{notice}\"\n");
    assert_eq!(answer(&diagnose(post)), "undetermined");
}

#[test]
fn a_complaint_is_about_a_certain_fault_before_a_fall_back() {
    let post = "The trainer fails to start\n\n\
        a.py:9: UserWarning: The installed version of bitsandbytes was compiled without GPU support.\n\
        WARNING: libGL.so.1: cannot open shared object file\n";
    assert_eq!(answer(&diagnose(post)), "system-library-missing");
}

#[test]
fn routine_lines_do_not_mend_the_error_that_a_title_quotes() {
    let records: String = (0..12)
        .map(|n| format!("2026-01-02 10:00:{n:02},100 - tiles - INFO - Queued part {n}\n"))
        .collect();
    let post =
        format!("GET http://localhost:8000/v1/models \"HTTP/1.1 502 Bad Gateway\"\n\n{records}");
    assert_eq!(answer(&diagnose(post)), "undetermined");
}
