//! Which rank of which job this process is, from the variables that launchers set.

use std::env;

/// The rank's number on its node, how many ranks the node has, and what tells the job from others.
/// The first that is set counts: torchrun may run inside mpirun, and mpirun inside Slurm.
const LAUNCHERS: [(&str, &str, &[&str]); 4] = [
    (
        "LOCAL_RANK",
        "LOCAL_WORLD_SIZE",
        &["TORCHELASTIC_RUN_ID", "MASTER_ADDR", "MASTER_PORT"],
    ),
    (
        "OMPI_COMM_WORLD_LOCAL_RANK",
        "OMPI_COMM_WORLD_LOCAL_SIZE",
        &["PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid"],
    ),
    ("MPI_LOCALRANKID", "MPI_LOCALNRANKS", &["PBS_JOBID"]),
    (SLURM_RANK, "SLURM_STEP_TASKS_PER_NODE", &[]),
];
const SLURM_RANK: &str = "SLURM_LOCALID";
const SLURM_JOB: [&str; 2] = ["SLURM_JOB_ID", "SLURM_STEP_ID"];
/// With one of these, Slurm may give each task a different GPU, and call every one of them 0.
const SLURM_BINDING: [&str; 3] = ["SLURM_GPUS_PER_TASK", "SLURM_GPU_BIND", "SLURM_TRES_BIND"];

pub struct Rank {
    /// Equal for all ranks of one job.
    pub job: Vec<Option<String>>,
    pub local: u32,
    pub on_node: Option<usize>,
    /// Equal for ranks that see the same GPUs.
    pub gpus: (Option<String>, Option<String>),
}

impl Rank {
    pub fn from_environment() -> Option<Self> {
        let get = |name: &str| env::var(name).ok();
        let (rank, count, job) = LAUNCHERS.iter().find(|(rank, ..)| get(rank).is_some())?;
        let on_node = match get(count) {
            Some(counts) if *rank == SLURM_RANK => {
                let node = get("SLURM_NODEID").and_then(|node| node.parse().ok());
                tasks_on_node(&counts, node.unwrap_or_default())
            }
            Some(count) => count.parse().ok(),
            // A batch script is no step, and runs once.
            None => (*rank == SLURM_RANK && get("SLURM_STEP_ID").is_none()).then_some(1),
        };
        let is_bound = SLURM_BINDING.into_iter().any(|name| get(name).is_some());
        Some(Self {
            job: job.iter().chain(&SLURM_JOB).map(|name| get(name)).collect(),
            local: get(rank)?.parse().ok()?,
            on_node,
            gpus: (
                get("CUDA_VISIBLE_DEVICES"),
                get(SLURM_RANK).filter(|_| is_bound),
            ),
        })
    }
}

/// Slurm writes `8(x2),4` for eight tasks on each of two nodes, and four on a third.
fn tasks_on_node(counts: &str, mut node: usize) -> Option<usize> {
    for part in counts.split(',') {
        let (tasks, nodes) = part.split_once("(x").unwrap_or((part, "1"));
        match node.checked_sub(nodes.trim_end_matches(')').parse().ok()?) {
            Some(rest) => node = rest,
            None => return tasks.parse().ok(),
        }
    }
    None
}

#[test]
fn slurms_counts_are_read_node_by_node() {
    let counts = [0, 1, 2, 3].map(|node| tasks_on_node("8(x2),4", node));
    assert_eq!(counts, [Some(8), Some(8), Some(4), None]);
    assert_eq!(tasks_on_node("8(xx)", 0), None);
}
