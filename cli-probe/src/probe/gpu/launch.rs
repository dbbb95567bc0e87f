//! Runs the kernels on each GPU, in a child that is replaced whenever a kernel breaks it.

use std::time::{Duration, Instant};

use gputriage_core::report::{Gpu, Incident, KernelResult, KernelStatus, Kernels, VendorError};
use serde::{Deserialize, Serialize};

use super::cuda::{self, Context, Cuda};
use crate::probe::child::{End, Runner, emit};
use crate::probe::kernels::{KERNELS, Kernel};
use crate::probe::{Launches, in_parallel, os};

/// A context takes some hundreds of MiB, which a job on the GPU may be about to need.
const ROOM_MIB: u64 = 1024;
/// The kernels take microseconds. One that has had the driver to itself for this long has hung.
const AMPLE_TIME: Duration = Duration::from_secs(8);

#[derive(Serialize, Deserialize)]
enum Event {
    /// The context exists.
    Ready,
    /// The next kernel is compiled, and goes to the GPU.
    Launching,
    /// The result of the next kernel.
    Finished(KernelResult),
}

fn result(status: KernelStatus, detail: impl Into<String>) -> KernelResult {
    KernelResult {
        status,
        detail: Some(detail.into()),
        ..KernelResult::default()
    }
}

pub fn all_skipped(reason: &str) -> Kernels {
    gather(Vec::new(), result(KernelStatus::Skipped, reason))
}

/// `results` are in the order of `KERNELS`; `rest` stands for those that are missing.
fn gather(results: Vec<KernelResult>, rest: KernelResult) -> Kernels {
    let mut results = results.into_iter();
    let mut next = || results.next().unwrap_or_else(|| rest.clone());
    Kernels {
        shfl_sync: next(),
        bf16: next(),
        fused_adam: next(),
    }
}

fn reason_to_keep_off(gpu: &Gpu, allowed: Launches) -> Option<String> {
    let is_in_use = gpu.processes > Some(0);
    let reason = match (allowed, gpu.compute_mode.as_deref()) {
        (_, Some("prohibited")) => Some("the GPU's compute mode is prohibited"),
        // Under MPS the one process is the server, which takes any number of clients.
        (_, Some("exclusive-process" | "exclusive-thread"))
            if is_in_use && gpu.mps != Some(true) =>
        {
            Some("the GPU is in exclusive mode, and another process has it")
        }
        (Launches::None, _) => Some("other ranks of the job may still need the GPU"),
        (Launches::OnIdleGpus, _) if is_in_use => Some("other processes are using the GPU"),
        _ => None,
    };
    if reason.is_some() {
        return reason.map(str::to_owned);
    }
    let (total, used) = (gpu.memory_total_mib?, gpu.memory_used_mib?);
    (total.saturating_sub(used) < ROOM_MIB.min(total / 2))
        .then(|| format!("the GPU is nearly full: others hold {used} of {total} MiB"))
}

/// What became of one GPU's kernels.
#[derive(Default)]
struct Test {
    results: Vec<KernelResult>,
    /// Stands for the kernels that were not reached.
    rest: KernelResult,
    incidents: Vec<Incident>,
    /// The time ran out while the last of `results` was on the GPU.
    is_unfinished: bool,
    /// Until when its children may have kept the driver from serving the other GPUs.
    busy_until: Option<Instant>,
}

/// The results for each GPU that CUDA sees.
pub fn test_all(
    runner: &Runner,
    gpus: &[Gpu],
    allowed: Launches,
) -> Vec<Option<(Kernels, Vec<Incident>)>> {
    let tests = in_parallel(gpus, |gpu| {
        Some(test(runner, gpu.cuda_index?, gpu, allowed))
    });
    // The driver makes contexts one at a time, and a kernel may have to wait for all of them.
    let busy_until = tests.iter().flatten().filter_map(|it| it.busy_until).max();
    let end = runner.deadline.min(Instant::now());
    let own_time = busy_until.map_or(Duration::ZERO, |it| end.saturating_duration_since(it));
    let conclude = |mut test: Test| {
        let has_hung = test.is_unfinished && own_time >= AMPLE_TIME;
        if let Some(last) = test.results.last_mut().filter(|_| has_hung) {
            let detail = format!("the kernel did not end in {} s", own_time.as_secs());
            *last = result(KernelStatus::Failed, detail);
        }
        (gather(test.results, test.rest), test.incidents)
    };
    tests.into_iter().map(|test| test.map(conclude)).collect()
}

/// Tests the GPU that CUDA calls `ordinal`.
fn test(runner: &Runner, ordinal: u32, gpu: &Gpu, allowed: Launches) -> Test {
    use KernelStatus::{Failed, Skipped};
    let mut test = Test::default();
    if let Some(reason) = reason_to_keep_off(gpu, allowed) {
        test.rest = result(Skipped, reason);
        return test;
    }
    while let Some(first) = KERNELS.get(test.results.len()) {
        let outcome = runner.run_self(&["kernels", &ordinal.to_string(), first.name]);
        test.incidents.extend(outcome.incidents("kernels"));
        let (before, mut is_ready, mut is_launched) = (test.results.len(), false, false);
        for event in outcome.events() {
            is_launched = matches!(event, Event::Launching);
            match event {
                Event::Ready => is_ready = true,
                Event::Launching => {}
                Event::Finished(result) => test.results.push(result),
            }
        }
        test.busy_until = Some(match is_launched {
            true => outcome.last_heard,
            false => Instant::now(),
        });
        let end = &outcome.end;
        let step = match is_ready {
            true => "the launch",
            false => "making a CUDA context",
        };
        let detail = format!("{step}: {end}");
        match end {
            End::Exited(status) if status.success() && test.results.len() > before => continue,
            End::Exited(status) if os::was_killed(*status) => test.rest = result(Skipped, detail),
            End::Exited(_) if is_ready => {
                test.results.push(result(Failed, detail));
                continue;
            }
            End::Exited(_) => test.rest = result(Failed, detail),
            End::NotStarted(_) => test.rest = result(Skipped, detail),
            // Running out of time is no verdict on the GPU.
            End::TimedOut(_) => {
                let advice = "the probe ran out of time; --time-limit gives it more";
                test.rest = result(Skipped, advice);
                test.is_unfinished = is_launched;
                test.results.push(test.rest.clone());
            }
        }
        break;
    }
    test
}

/// In the child: runs the kernels from `first` on, and stops after an error, which may have spoiled the context.
pub fn run_kernels(ordinal: u32, first: &str) {
    let kernels = KERNELS.iter().skip_while(|kernel| kernel.name != first);
    let attempt = || {
        let cuda = Cuda::load()?;
        cuda.init()?;
        let device = cuda.device(ordinal)?;
        let capability = device.compute_capability()?;
        let context = device.context(|| emit(&Event::Launching))?;
        emit(&Event::Ready);
        for kernel in kernels.clone() {
            let result = run_kernel(kernel, &context, capability);
            let spoiled = result.error.is_some();
            emit(&Event::Finished(result));
            if spoiled {
                break;
            }
        }
        Ok(())
    };
    if let Err(error) = attempt() {
        let result = from_error(error);
        kernels.for_each(|_| emit(&Event::Finished(result.clone())));
    }
}

fn run_kernel(kernel: &Kernel, context: &Context, capability: (i32, i32)) -> KernelResult {
    if capability < kernel.needs {
        let (major, minor) = kernel.needs;
        let detail = format!("needs compute capability {major}.{minor}");
        return result(KernelStatus::Unsupported, detail);
    }
    match (kernel.launch)(context) {
        Ok(None) => KernelResult {
            status: KernelStatus::Passed,
            ..KernelResult::default()
        },
        Ok(Some(difference)) => result(KernelStatus::WrongResult, difference),
        Err(error) => KernelResult {
            jit_log: Some(context.jit_log.take()).filter(|log| !log.is_empty()),
            ..from_error(error)
        },
    }
}

fn from_error(error: VendorError) -> KernelResult {
    use KernelStatus::{Failed, Skipped, Unsupported};
    let verdict = match error.code {
        Some(cuda::CUDA_ERROR_OUT_OF_MEMORY) => result(Skipped, "no GPU memory is free"),
        Some(cuda::CUDA_ERROR_DEVICE_UNAVAILABLE) => result(Skipped, "the GPU is busy"),
        Some(cuda::CUDA_ERROR_MPS_CONNECTION_FAILED..=cuda::CUDA_ERROR_MPS_CLIENT_TERMINATED) => {
            result(Skipped, "the Multi-Process Service turned the probe away")
        }
        Some(cuda::CUDA_ERROR_JIT_COMPILATION_DISABLED) => {
            result(Skipped, "the driver's PTX compiler is switched off")
        }
        Some(cuda::CUDA_ERROR_UNSUPPORTED_PTX_VERSION) => {
            result(Unsupported, "the driver is too old for this kernel's PTX")
        }
        _ => result(Failed, format!("{}: {}", error.call, error.message)),
    };
    KernelResult {
        error: Some(error),
        ..verdict
    }
}
