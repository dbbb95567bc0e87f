//! Whatever goes wrong around it, the command runs to its end and keeps its status.

use std::fs::File;
use std::io::read_to_string;

use crate::place::{Place, diagnosis_in, start, text};

const FAILS: &str = "seq 20000; echo 'KeyError: 3' >&2; exit 5";

#[test]
fn with_nowhere_to_write_it_still_diagnoses() {
    let place = Place::new();
    place.write("cache", "a file, not a folder");
    let mut command = place.script(FAILS);
    let output = command.env("TMPDIR", "cache").output().unwrap();
    assert_eq!(output.status.code(), Some(5));
    assert!(text(&output.stderr).contains("The log could not be kept"));
    assert_eq!(diagnosis_in(&output)["error"]["text"], "KeyError: 3");
}

#[test]
fn a_log_that_cannot_grow_costs_no_output() {
    let place = Place::new();
    let script = "ulimit -f 8; exec $GPUTRIAGE run --format json -- sh -c \"$0\"";
    let mut command = place.program("sh");
    let output = command.args(["-c", script, FAILS]).output().unwrap();
    assert_eq!(output.status.code(), Some(5));
    assert_eq!(text(&output.stdout).lines().count(), 20000);
    assert!(text(&output.stderr).contains("Log, cut short"));
    assert_eq!(diagnosis_in(&output)["error"]["text"], "KeyError: 3");
}

#[test]
fn a_full_destination_fails_the_run_and_the_copy_is_kept() {
    let place = Place::new();
    let full = File::create("/dev/full").unwrap();
    let output = place.script("echo result").stdout(full).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(text(&output.stderr).contains("could not be written"));
    assert_eq!(place.kept("output.log"), "result\n");
}

#[test]
fn faulty_rules_do_not_stop_the_command() {
    let place = Place::new();
    place.write("rules/broken.toml", "title = ");
    let mut command = place.run(&["--rules=rules", "--format=json"], &["sh", "-c", FAILS]);
    let output = command.output().unwrap();
    assert_eq!(output.status.code(), Some(5));
    assert!(text(&output.stderr).contains("broken.toml"));
    assert_eq!(diagnosis_in(&output)["verdict"], "unrecognised");
}

#[test]
fn a_background_process_is_neither_awaited_nor_cut_off() {
    let place = Place::new();
    let waits = "for n in $(seq 400); do [ -e go ] && echo later && break; sleep 0.05; done";
    let (mut child, stdout) = start(&mut place.script(&format!("({waits}) & echo ready")));
    assert!(child.wait().unwrap().success());
    place.write("go", "");
    assert_eq!(read_to_string(stdout).unwrap(), "later\n");
}
