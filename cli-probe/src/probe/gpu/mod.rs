//! The GPUs and their driver: NVML's view, CUDA's view and the kernel's, put together.

pub mod cuda;
mod kernel_view;
pub mod launch;
mod library;
mod listing;
mod nvml;

use std::path::Path;

use anyhow::bail;
use gputriage_core::report::{Driver, DriverLibrary, Gpu, Incident};

use super::child::{Runner, emit};
use super::files::variable;
use super::in_parallel;
use listing::{Event, Listed, Listing};

#[derive(Default)]
pub struct Survey {
    pub gpus: Vec<Gpu>,
    pub driver: Option<Driver>,
    pub incidents: Vec<Incident>,
}

/// The child's side of `Runner::run_self`.
pub fn run_task(task: &[String]) -> anyhow::Result<()> {
    let listed = match task {
        [task] if task == "nvml" => nvml::list(),
        [task] if task == "cuda" => listing::list_cuda(),
        [task, ordinal, first] if task == "kernels" => {
            launch::run_kernels(ordinal.parse()?, first);
            Ok(())
        }
        _ => bail!("--child is for the probe's own use"),
    };
    if let Err(error) = listed {
        emit(&Event::Failed(error));
    }
    Ok(())
}

/// Lists the GPUs without making a context on any.
pub fn survey(runner: &Runner, root: &Path) -> Survey {
    let tasks = ["nvml", "cuda"];
    let outcomes = in_parallel(&tasks, |task| runner.run_self(&[task]));
    let incidents = outcomes.iter().zip(tasks);
    let incidents = incidents.flat_map(|(outcome, task)| outcome.incidents(task));
    let [nvml, cuda] = [0, 1].map(|at| Listing::read(&outcomes[at]));
    // Only now: the libraries load the module and make its nodes on first use.
    let kernel_view = kernel_view::read_from(root);
    let unseen = match (&cuda.error, cuda.count) {
        (Some(error), _) => format!("CUDA does not start: {}", error.message),
        (None, None) => format!("CUDA does not start: {}", outcomes[1].end),
        (None, Some(_)) => "CUDA does not see this GPU".to_owned(),
    };
    let mut gpus = pair(nvml.gpus, cuda.gpus);
    let has_mps_daemon = has_mps_daemon(root);
    for gpu in &mut gpus {
        let is_client = gpu.mps.unwrap_or(has_mps_daemon) && gpu.cuda_index.is_some();
        gpu.mps = is_client.then_some(true);
        gpu.kernels = launch::all_skipped(match gpu.cuda_index {
            Some(_) => "no time was left",
            None => &unseen,
        });
    }
    let driver = Driver {
        version: nvml.version.or_else(|| kernel_view.kernel_module.clone()),
        // The loaded libcuda decides what runs. With cuda-compat it is newer than the driver.
        cuda_ceiling: cuda.count.and(cuda.ceiling).or(nvml.ceiling),
        nvml: DriverLibrary {
            library: nvml.library,
            device_count: nvml.count,
            error: nvml.error,
        },
        cuda: DriverLibrary {
            library: cuda.library,
            device_count: cuda.count,
            error: cuda.error,
        },
        ..kernel_view
    };
    Survey {
        gpus,
        driver: Some(driver),
        incidents: incidents.collect(),
    }
}

/// Where CUDA looks for the control daemon of the Multi-Process Service.
fn has_mps_daemon(root: &Path) -> bool {
    let folder = variable("CUDA_MPS_PIPE_DIRECTORY");
    let folder = folder.map_or_else(|| root.join("tmp/nvidia-mps"), Into::into);
    folder.join("control").exists()
}

/// NVML's figure for a NUMA node includes the system's cached pages, which give way to any job.
fn used_mib(managed: &Listed, is_numa_node: bool) -> Option<u64> {
    match is_numa_node || managed.is_numa_node {
        true => managed.held_mib,
        false => managed.gpu.memory_used_mib,
    }
}

/// One entry for each GPU. The two libraries number them differently, and either may lack some.
fn pair(managed: Vec<Listed>, visible: Vec<Listed>) -> Vec<Gpu> {
    let mut paired = vec![false; managed.len()];
    let mut gpus = Vec::new();
    for seen in visible {
        let same = |&at: &usize| match (&managed[at].uuid, &seen.uuid) {
            (Some(one), Some(other)) => one.eq_ignore_ascii_case(other),
            _ => !paired[at] && seen.gpu.name.starts_with(&managed[at].gpu.name),
        };
        let Some(at) = (0..managed.len()).find(same) else {
            gpus.push(seen.gpu);
            continue;
        };
        paired[at] = true;
        let used = used_mib(&managed[at], seen.is_numa_node);
        let (whole, seen) = (managed[at].gpu.clone(), seen.gpu);
        // NVML's figures are for the whole card, and CUDA's for the MIG instance.
        let (total, used) = match whole.mig {
            Some(true) => (None, None),
            _ => (whole.memory_total_mib, used),
        };
        gpus.push(Gpu {
            name: seen.name,
            compute_capability: seen.compute_capability,
            cuda_index: seen.cuda_index,
            memory_total_mib: total.or(seen.memory_total_mib),
            memory_used_mib: used,
            compute_mode: whole.compute_mode.or(seen.compute_mode),
            mps: seen.mps,
            peers: seen.peers,
            ..whole
        });
    }
    let hidden = managed.into_iter().zip(paired).filter(|(_, seen)| !seen);
    gpus.extend(hidden.map(|(listed, _)| Gpu {
        memory_used_mib: used_mib(&listed, false),
        ..listed.gpu
    }));
    gpus.sort_by_key(|gpu| (gpu.index.is_none(), gpu.index, gpu.cuda_index));
    gpus
}
