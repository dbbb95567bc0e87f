//! Several ranks on one node. Slurm is emulated by its variables, and the GPUs by the fake driver.

use std::fs;
use std::process::{Child, Command, Stdio};

use serde_json::Value;

use crate::machine::{A100, Machine};
use crate::place::{diagnosis_in, start};

/// Each rank says that it has started, and fails when its input is closed.
const FAILS: &str =
    "echo ready; read go; echo 'RuntimeError: CUDA error: unspecified launch failure'; exit 1";

fn node(gpus: &[&str]) -> Machine {
    let machine = Machine::with_gpus(gpus).env_path("FAKE_CALL_LOG", "calls");
    let count_builds = format!("echo nvcc >> {}", machine.path("calls"));
    let machine = machine.toolkit("usr/local/cuda", "12.4", &count_builds);
    machine.env_path("XDG_CACHE_HOME", "cache")
}

fn rank(machine: &Machine, local: usize, of: usize) -> Command {
    let mut command = machine.run(FAILS);
    command.stdin(Stdio::piped()).envs([
        ("SLURM_JOB_ID", "4102".to_owned()),
        ("SLURM_STEP_ID", "0".to_owned()),
        ("SLURM_NODEID", "1".to_owned()),
        ("SLURM_STEP_TASKS_PER_NODE", format!("1,{of}(x2)")),
        ("SLURM_LOCALID", local.to_string()),
    ]);
    command
}

fn started(mut command: Command) -> Child {
    let (mut child, stdout) = start(&mut command);
    child.stdout = Some(stdout.into_inner());
    child
}

fn fail(mut ranks: Vec<Child>) -> Vec<Value> {
    ranks.iter_mut().for_each(|rank| drop(rank.stdin.take()));
    let outputs = ranks.into_iter().map(|rank| rank.wait_with_output());
    outputs.map(|it| diagnosis_in(&it.unwrap())).collect()
}

fn calls(machine: &Machine, name: &str) -> usize {
    let log = fs::read_to_string(machine.path("calls")).unwrap_or_default();
    log.lines().filter(|line| *line == name).count()
}

fn contexts(machine: &Machine) -> usize {
    calls(machine, "cuDevicePrimaryCtxRetain")
}

fn first_launch(diagnosis: &Value) -> &Value {
    &diagnosis["machine"]["nodes"][0]["kernels"][0]
}

#[test]
fn eight_ranks_that_fail_together_share_one_probe() {
    let machine = node(&[A100; 8]);
    let ranks = (0..8).map(|local| started(rank(&machine, local, 8)));
    for diagnosis in fail(ranks.collect()) {
        assert_eq!(first_launch(&diagnosis)["status"], "passed");
        assert_ne!(diagnosis["verdict"], "diagnosed");
    }
    assert_eq!(contexts(&machine), 8);
    assert_eq!(["nvmlInit", "nvcc"].map(|it| calls(&machine, it)), [1, 1]);
    machine.assert_tidy();
}

#[test]
fn no_context_is_made_while_a_rank_runs_or_has_yet_to_start() {
    for is_started in [true, false] {
        let machine = node(&[A100; 2]);
        let other = is_started.then(|| started(rank(&machine, 1, 2)));
        let diagnosis = &fail(vec![started(rank(&machine, 0, 2))])[0];
        let reason = first_launch(diagnosis)["detail"].to_string();
        assert!(reason.contains("other ranks"), "{reason}");
        assert_eq!(contexts(&machine), 0);
        fail(other.into_iter().collect());
        assert_eq!(calls(&machine, "nvmlInit"), 1);
        machine.assert_tidy();
    }
}

#[test]
fn a_rank_is_judged_by_its_own_gpu() {
    let machine = node(&[A100, &format!("{A100} worn")]);
    let ranks = (0..2).map(|local| {
        let mut command = rank(&machine, local, 2);
        command.env("CUDA_VISIBLE_DEVICES", local.to_string());
        started(command)
    });
    let diagnoses = fail(ranks.collect());
    assert_eq!(diagnoses[0]["verdict"], "undetermined");
    assert_eq!(diagnoses[1]["verdict"], "diagnosed");
    assert_eq!(diagnoses[1]["findings"][0]["cause"], "gpu-hardware-fault");
    assert_eq!((contexts(&machine), calls(&machine, "nvcc")), (2, 1));
}

#[test]
fn without_a_launcher_only_idle_gpus_are_tested() {
    let machine = node(&[A100, &A100.replace("|0|", "|900|")]);
    fail(vec![started(machine.run(FAILS))]);
    assert_eq!(contexts(&machine), 1);
}
