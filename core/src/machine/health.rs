//! Which of a report's GPUs the job could use, and the first launch that went wrong.

use crate::model::report::{Gpu, KernelStatus, Report};

pub(super) struct BadLaunch {
    /// Such as `the bf16 kernel on GPU 3`.
    pub what: String,
    /// The JSON pointer of the field that shows it.
    pub pointer: String,
    pub status: KernelStatus,
    pub code: Option<u32>,
}

/// `GPU 3`, by the number that `nvidia-smi` gives it.
pub(super) fn gpu_label(position: usize, gpu: &Gpu) -> String {
    let number = gpu.index.or(gpu.cuda_index);
    format!("GPU {}", number.map_or(position, |number| number as usize))
}

/// A wrong result goes before a failure, since it is the surer sign.
pub(super) fn failed_launch(report: &Report) -> Option<BadLaunch> {
    let launches = report.gpus.iter().enumerate().flat_map(|(at, gpu)| {
        gpu.kernels
            .named()
            .map(|(kernel, result)| (at, gpu, kernel, result))
    });
    let with = |status| launches.clone().find(|launch| launch.3.status == status);
    let (at, gpu, kernel, result) =
        with(KernelStatus::WrongResult).or(with(KernelStatus::Failed))?;
    let field = if result.detail.is_some() {
        "detail"
    } else {
        "status"
    };
    Some(BadLaunch {
        what: format!("the {kernel} kernel on {}", gpu_label(at, gpu)),
        pointer: format!("/gpus/{at}/kernels/{kernel}/{field}"),
        status: result.status,
        code: result.error.as_ref().and_then(|error| error.code),
    })
}

/// Whether `CUDA_VISIBLE_DEVICES` keeps the job off this GPU.
pub(super) fn is_hidden(report: &Report, gpu: &Gpu) -> bool {
    let list = report.environment.get("CUDA_VISIBLE_DEVICES");
    let Some(list) = list.filter(|_| gpu.cuda_index.is_none()) else {
        return false;
    };
    // CUDA reads the list up to the first entry that can be no GPU.
    let entries = list.split(',').map(str::trim);
    let entries = entries.take_while(|entry| !entry.is_empty() && !entry.starts_with('-'));
    let numbers: Vec<Option<u32>> = entries.map(|entry| entry.parse().ok()).collect();
    let seen = report.gpus.iter().filter_map(|it| it.cuda_index).count();
    // If CUDA misses a GPU of the list, or does not start, a lost one may be the reason.
    let is_unlisted = !numbers.contains(&gpu.index) && (seen > 0 || !numbers.contains(&None));
    seen >= numbers.len() || gpu.error.is_none() && is_unlisted
}
