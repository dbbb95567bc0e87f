//! The first sign of trouble among a report's GPUs.

use crate::model::report::{Gpu, KernelStatus, Report};

/// NVML's codes for a GPU that has fallen off the bus or needs a reset.
const GPU_IS_GONE: [u32; 2] = [15, 16];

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

/// What NVML says is wrong, and the JSON pointer of the field that says it.
pub(super) fn hardware_error(report: &Report) -> Option<(String, String)> {
    report.gpus.iter().enumerate().find_map(|(at, gpu)| {
        let code = gpu.error.as_ref().and_then(|error| error.code);
        let rows = gpu.remapped_rows.clone().unwrap_or_default();
        let uncorrected = gpu.ecc.as_ref().and_then(|ecc| ecc.uncorrected);
        let signs = [
            (
                code.is_some_and(|code| GPU_IS_GONE.contains(&code)),
                "error/message",
                "is lost to the driver",
            ),
            (
                rows.failed,
                "remapped_rows/failed",
                "has failed to remap a row of its memory",
            ),
            (
                uncorrected > Some(0),
                "ecc/uncorrected",
                "has had uncorrectable ECC errors",
            ),
            (
                rows.pending,
                "remapped_rows/pending",
                "needs a reset to remap a row of its memory",
            ),
        ];
        let (_, field, what) = signs.into_iter().find(|(shown, ..)| *shown)?;
        Some((
            format!("{} {what}", gpu_label(at, gpu)),
            format!("/gpus/{at}/{field}"),
        ))
    })
}
