//! Every signal reaches the command once, however it is sent.

use std::fs;
use std::io::{BufRead, Read, read_to_string};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use libc::{SIGCONT, SIGINT, SIGKILL, SIGSTOP, SIGTERM, SIGTSTP, SIGTTIN, SIGTTOU};

use crate::place::{Place, children_of, eventually, send, send_to, start, state_of};

/// These cancel each other while they are pending, so each is awaited before the next is sent.
const JOB_CONTROL: [i32; 4] = [SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT];

fn in_a_group(place: &Place, words: &[&str]) -> Command {
    let mut command = place.run(&["--no-probe"], words);
    command.process_group(0).stdin(Stdio::piped());
    command
}

fn to_group(wrapper: &Child, signal: i32) {
    send_to(-wrapper.id().cast_signed(), signal);
}

/// Sends each batch, and checks that the command prints just those signals.
fn assert_arrive_once(prefix: &[&str], batches: &[Vec<i32>], deliver: impl Fn(&Child, i32)) {
    let place = Place::new();
    let words = [prefix, &[place.signal_printer()]].concat();
    let (mut wrapper, mut stdout) = start(&mut in_a_group(&place, &words));
    let mut expect = |batch: &[i32]| {
        let lines = stdout.by_ref().lines().take(batch.len());
        let mut got: Vec<i32> = lines.map(|it| it.unwrap()[1..3].parse().unwrap()).collect();
        got.sort();
        assert_eq!(got, batch);
    };
    // Signals are passed on in order, so a second copy of any would come before this one.
    let last = libc::SIGRTMAX();
    for batch in batches {
        batch.iter().for_each(|&signal| deliver(&wrapper, signal));
        expect(batch);
        send(&wrapper, last);
        expect(&[last]);
    }
    drop(wrapper.stdin.take());
    assert_eq!(read_to_string(stdout).unwrap(), "");
    assert!(wrapper.wait().unwrap().success());
}

fn every_signal() -> Vec<Vec<i32>> {
    let is_plain = |it: &i32| ![SIGKILL, SIGSTOP].contains(it) && !JOB_CONTROL.contains(it);
    let real_time = (libc::SIGRTMIN()..libc::SIGRTMAX()).flat_map(|signal| [signal; 3]);
    let mut batches = vec![(1..32).filter(is_plain).collect(), real_time.collect()];
    batches.extend(JOB_CONTROL.map(|signal| vec![signal]));
    batches
}

#[test]
fn sent_to_the_wrapper_alone() {
    assert_arrive_once(&[], &every_signal(), send);
}

#[test]
fn sent_to_the_process_group() {
    assert_arrive_once(&[], &every_signal(), to_group);
}

/// As Slurm and systemd do for a cgroup.
#[test]
fn sent_to_each_process() {
    let batches = [vec![SIGINT], vec![SIGTERM], vec![libc::SIGRTMIN()]];
    assert_arrive_once(&[], &batches, |wrapper, signal| {
        let children = children_of(wrapper);
        children.into_iter().for_each(|pid| send_to(pid, signal));
        send(wrapper, signal);
    });
}

#[test]
fn sent_to_a_group_that_the_command_has_left() {
    assert_arrive_once(&["setsid"], &every_signal(), to_group);
}

#[test]
fn a_signal_to_the_group_does_not_swallow_a_later_one_to_the_wrapper() {
    let turn = std::cell::Cell::new(false);
    assert_arrive_once(&[], &vec![vec![SIGTERM]; 4], |wrapper, signal| {
        match turn.replace(!turn.get()) {
            true => send(wrapper, signal),
            false => to_group(wrapper, signal),
        }
    });
}

#[test]
fn the_command_starts_with_the_mask_and_the_ignored_signals_that_it_would_have_had() {
    let place = Place::new();
    let state = |wrapper: &[&str]| {
        let mut command = place.program("env");
        command.args(["--ignore-signal=HUP,CHLD,TTOU", "--block-signal=USR2"]);
        command
            .args(wrapper)
            .args(["grep", "^Sig[BI]", "/proc/self/status"]);
        let output = command.output().unwrap();
        assert!(output.status.success());
        let masks = crate::place::text(&output.stdout);
        let masks = masks
            .lines()
            .map(|line| u64::from_str_radix(&line[8..], 16));
        // The C library keeps signals 32 and 33 for itself.
        masks
            .map(|mask| mask.unwrap() & !(0b11 << 31))
            .collect::<Vec<_>>()
    };
    assert_eq!(state(&[]).len(), 2);
    assert_eq!(state(&[crate::place::BINARY, "run", "--"]), state(&[]));
}

#[test]
fn the_wrapper_stops_with_the_command_only_when_it_was_told_to_as_well() {
    let place = Place::new();
    let script = "echo ready; echo $$; read word; echo $word";
    let (mut wrapper, mut stdout) = start(&mut in_a_group(&place, &["sh", "-c", script]));
    let mut line = String::new();
    stdout.read_line(&mut line).unwrap();
    let (command, own) = (line.trim().parse().unwrap(), wrapper.id().cast_signed());
    let are_stopped = || [command, own].map(|pid| state_of(pid) == Some('T'));
    for deliver in [send, to_group] {
        deliver(&wrapper, SIGTSTP);
        eventually(|| are_stopped() == [true, true]);
        deliver(&wrapper, SIGCONT);
        eventually(|| are_stopped() == [false, false]);
    }
    send_to(command, SIGSTOP);
    eventually(|| are_stopped() == [true, false]);
    send_to(command, SIGCONT);
    drop(wrapper.stdin.take());
    eventually(|| wrapper.try_wait().unwrap().is_some());
}

#[test]
fn a_sigkill_to_the_wrapper_leaves_no_process_behind() {
    let place = Place::new();
    let mut command = in_a_group(&place, &["sh", "-c", "echo ready; exec sleep 60"]);
    let (mut wrapper, _stdout) = start(&mut command);
    let children = children_of(&wrapper);
    let name = |pid: &i32| fs::read_to_string(format!("/proc/{pid}/comm")).unwrap();
    // Or `pkill gputriage` would look like a signal to the whole group.
    assert!(children.len() == 2 && children.iter().all(|it| !name(it).contains("gputriage")));
    wrapper.kill().unwrap();
    wrapper.wait().unwrap();
    eventually(|| {
        children
            .iter()
            .all(|&it| matches!(state_of(it), None | Some('Z')))
    });
}
