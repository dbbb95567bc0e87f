//! Attached logs and probe reports.

use std::io::Write;

use flate2::write::GzEncoder;

use crate::github::{BOT, GitHub, fault};
use crate::project::*;

#[test]
fn a_compressed_log_is_fetched_through_its_redirect_without_the_token() {
    let project = Project::with_issue(WRAPPER_ONLY);
    let mut gzip = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(OLD_TOOLKIT.as_bytes()).unwrap();
    project.comment(
        "reporter",
        &project
            .github
            .attach("build.log.gz", gzip.finish().unwrap()),
    );
    assert!(project.answer().contains(OLD_TOOLKIT_CAUSE));
    let state = project.github.state();
    let downloads = state
        .requests
        .iter()
        .filter(|(line, _)| line.ends_with(".gz"));
    assert_eq!(
        downloads.map(|(_, token)| token).collect::<Vec<_>>(),
        [&None, &None]
    );
}

#[test]
fn an_older_attachment_is_read() {
    let project = Project::with_issue("");
    let link = project.github.attach("build.log", OLD_TOOLKIT);
    project.edit("body", link.replace("user-attachments", "acme/kernels"));
    assert!(project.answer().contains(OLD_TOOLKIT_CAUSE));
}

#[test]
fn an_attached_probe_report_counts() {
    let project = Project::with_issue("");
    let report =
        r#"{"schema": 1, "gpus": [{"name": "Tesla V100-SXM2-16GB", "compute_capability": "7.0"}]}"#;
    let log = "RuntimeError: FlashAttention only supports Ampere GPUs or newer.";
    project.edit(
        "body",
        format!("{log}\n{}", project.github.attach("probe.json", report)),
    );
    assert!(project.answer().contains("V100"));
}

#[test]
fn no_other_link_is_fetched() {
    let (project, other) = (Project::with_issue(""), GitHub::start());
    let own = &project.github.url;
    let elsewhere = other.attach("build.log", OLD_TOOLKIT);
    project.edit(
        "body",
        format!("{elsewhere} {own}/storage/a.log {own}/user-attachments/files/41/../../a.log {own}/acme/../files/41/a.log"),
    );
    project.stays_silent();
    assert!(other.state().requests.is_empty());
    assert!(
        project
            .github
            .state()
            .requests
            .iter()
            .all(|(line, _)| !line.contains(".log"))
    );
}

#[test]
fn the_reporter_learns_which_attachment_was_not_read_and_why() {
    let project = Project::with_issue(WRAPPER_ONLY);
    let large = project
        .github
        .attach("large.log", vec![b'x'; (25 << 20) + 1]);
    let binary = project.github.attach(
        "core.txt",
        (0..=255).cycle().take(9000).collect::<Vec<u8>>(),
    );
    let gone = project.github.attach("gone.log", "");
    project.github.state().files.remove("gone.log");
    project.comment("reporter", &format!("{large} {binary} {gone}"));
    let comment = project.answer();
    for words in [
        "Not read: `large.log`: `it is over 25 MB",
        "Not read: `core.txt`",
        "Not read: `gone.log`: `GitHub answered 404",
    ] {
        assert!(comment.contains(words), "{comment}");
    }
}

#[test]
fn a_failed_download_does_not_undo_the_answer() {
    let project = Project::with_issue(WRAPPER_ONLY);
    project.comment("reporter", &project.github.attach("build.log", OLD_TOOLKIT));
    project.answer();
    project
        .github
        .state()
        .faults
        .extend(vec![fault("/storage", 503); 3]);
    project
        .run("triage issue")
        .fails_with("build.log could not be downloaded");
    assert_eq!(project.github.state().changes().len(), 1);
}

#[test]
#[cfg(target_os = "linux")]
fn the_limits_hold_under_a_cap_on_memory_and_time() {
    let project = Project::with_issue(WRAPPER_ONLY);
    let mut links = vec![project.github.attach("first.log", OLD_TOOLKIT)];
    links.extend((0..7).map(|rank| project.github.attach(&format!("{rank}.log"), WRAPPER_ONLY)));
    links.push(project.github.attach("huge.log", vec![b'x'; 300 << 20]));
    project.comment("reporter", &links.join(" "));

    let script = r#"ulimit -v 250000; ulimit -t 60; exec "$0" triage issue"#;
    let arguments = ["-c", script, env!("CARGO_BIN_EXE_gputriage")];
    Outcome::of(project.command("sh").args(arguments)).succeeds();
    let comment = project.github.state().comments_by(BOT).remove(0);
    for words in [
        "Not read: `first.log`: `only the last 8",
        "Not read: `huge.log`: `it is over 25 MB",
    ] {
        assert!(comment.contains(words), "{comment}");
    }
    assert!(!comment.contains(OLD_TOOLKIT_CAUSE), "{comment}");
}

#[test]
fn an_attachment_that_cannot_be_read_may_hold_a_failure() {
    let project = Project::with_issue("The log is attached.");
    let gone = project.github.attach("gone.log", "");
    project.github.state().files.remove("gone.log");
    project.comment("reporter", &gone);
    assert!(project.answer().contains("could not be read"));
}
