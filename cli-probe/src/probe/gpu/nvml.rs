//! Asks NVML about each GPU. For child processes only.

use std::mem::{self, ManuallyDrop};
use std::ops::Range;

use gputriage_core::report::{Ecc, Gpu, Nvlink, RemappedRows, VendorError};
use nvml_wrapper::enum_wrappers::device::{ComputeMode, EccCounter, MemoryError};
use nvml_wrapper::enums::device::UsedGpuMemory;
use nvml_wrapper::error::NvmlError;
use nvml_wrapper::{Device, Nvml};

use super::library;
use super::listing::{Event, Listed, MOST_GPUS};
use crate::probe::child::emit;
use crate::probe::os;

/// NVML's own bound has grown from 18 to 36. It refuses a link that the GPU lacks, so asking beyond does no harm.
const LINKS_TO_TRY: Range<u32> = 0..72;
// The tests compile this constant against NVIDIA's nvml.h.
const NVML_DEVICE_MIG_ENABLE: u32 = 1;

pub fn list() -> Result<(), VendorError> {
    // nvml-wrapper would hide which file it loaded, and why none.
    let (_, path) = library::open(os::NVML_LIBRARY, "nvmlInit_v2")?;
    emit(&Event::Library(path));
    let nvml = Nvml::init().map_err(|cause| error("nvmlInit", cause))?;
    // Shutting down is one more call that can hang.
    let nvml = ManuallyDrop::new(nvml);
    if let Ok(version) = nvml.sys_driver_version() {
        emit(&Event::Version(version));
    }
    if let Ok(version) = nvml.sys_cuda_driver_version() {
        emit(&Event::Ceiling(version));
    }
    let count = nvml.device_count();
    let count = count.map_err(|cause| error("nvmlDeviceGetCount", cause))?;
    emit(&Event::Count(count));
    for index in 0..count.min(MOST_GPUS) {
        let mut listed = describe(&nvml, index).unwrap_or_else(|error| Listed {
            gpu: Gpu {
                name: "unreadable GPU".to_owned(),
                error: Some(error),
                ..Gpu::default()
            },
            ..Listed::default()
        });
        listed.gpu.index = Some(index);
        emit(&Event::Gpu(Box::new(listed)));
    }
    Ok(())
}

fn error(call: &str, cause: NvmlError) -> VendorError {
    let message = cause.to_string();
    let from_loader = matches!(
        cause,
        NvmlError::LibloadingError(_) | NvmlError::FailedToLoadSymbol(_)
    );
    VendorError {
        call: call.to_owned(),
        code: (!from_loader).then(|| cause.into()),
        message,
    }
}

/// Most questions have no answer on some GPU or driver, so only the first two can fail the whole.
fn describe(nvml: &Nvml, index: u32) -> Result<Listed, VendorError> {
    let device = nvml.device_by_index(index);
    let device = device.map_err(|cause| error("nvmlDeviceGetHandleByIndex", cause))?;
    let name = device.name();
    let name = name.map_err(|cause| error("nvmlDeviceGetName", cause))?;
    let capability = device.cuda_compute_capability().ok();
    let (memory, error) = match memory_bytes(&device) {
        Err(cause @ (NvmlError::GpuLost | NvmlError::ResetRequired)) => {
            (None, Some(error("nvmlDeviceGetMemoryInfo", cause)))
        }
        memory => (memory.ok(), None),
    };
    let mig = device.mig_mode().ok();
    let gpu = Gpu {
        name,
        compute_capability: capability.map(|cc| format!("{}.{}", cc.major, cc.minor)),
        memory_total_mib: memory.map(|(total, _)| total >> 20),
        memory_used_mib: memory.map(|(_, used)| used >> 20),
        processes: device.running_compute_processes_count().ok(),
        compute_mode: device.compute_mode().ok().map(mode_name),
        mig: mig.map(|mode| mode.current == NVML_DEVICE_MIG_ENABLE),
        ecc: ecc(&device),
        remapped_rows: remapped_rows(&device),
        nvlink: nvlink(&device),
        error,
        ..Gpu::default()
    };
    let uuid = device.uuid().ok();
    let uuid = uuid.map(|uuid| uuid.trim_start_matches("GPU-").replace('-', ""));
    Ok(Listed {
        gpu,
        uuid,
        is_numa_node: device.numa_node_id().is_ok(),
        held_mib: held_bytes(&device).map(|bytes| bytes >> 20),
    })
}

fn held_bytes(device: &Device) -> Option<u64> {
    let processes = device.running_compute_processes().ok()?;
    let held = processes
        .iter()
        .map(|process| match process.used_gpu_memory {
            UsedGpuMemory::Used(bytes) => Some(bytes),
            UsedGpuMemory::Unavailable => None,
        });
    held.sum()
}

/// Total and used.
fn memory_bytes(device: &Device) -> Result<(u64, u64), NvmlError> {
    let cause = match device.memory_info() {
        Ok(memory) => return Ok((memory.total, memory.used)),
        Err(cause) => cause,
    };
    // Drivers before 510 have only the call's first version, which nvml-wrapper does not wrap.
    let Ok(call) = &device.nvml().lib().nvmlDeviceGetMemoryInfo else {
        return Err(cause);
    };
    // SAFETY: the struct is three integers, and the handle is live.
    unsafe {
        let mut memory = [mem::zeroed()];
        match call(device.handle(), memory.as_mut_ptr()) {
            0 => Ok((memory[0].total, memory[0].used)),
            _ => Err(cause),
        }
    }
}

fn mode_name(mode: ComputeMode) -> String {
    let name = match mode {
        ComputeMode::Default => "default",
        ComputeMode::ExclusiveThread => "exclusive-thread",
        ComputeMode::Prohibited => "prohibited",
        ComputeMode::ExclusiveProcess => "exclusive-process",
    };
    name.to_owned()
}

fn ecc(device: &Device) -> Option<Ecc> {
    let count = |kind| device.total_ecc_errors(kind, EccCounter::Volatile).ok();
    Some(Ecc {
        enabled: device.is_ecc_enabled().ok()?.currently_enabled,
        corrected: count(MemoryError::Corrected),
        uncorrected: count(MemoryError::Uncorrected),
    })
}

fn remapped_rows(device: &Device) -> Option<RemappedRows> {
    let call = device
        .nvml()
        .lib()
        .nvmlDeviceGetRemappedRows
        .as_ref()
        .ok()?;
    let mut answers = [0; 4];
    let [a, b, c, d] = answers.each_mut();
    // SAFETY: four pointers to integers, and a live handle.
    let code = unsafe { call(device.handle(), a, b, c, d) };
    let [correctable, uncorrectable, pending, failed] = answers;
    (code == 0).then_some(RemappedRows {
        correctable,
        uncorrectable,
        pending: pending != 0,
        failed: failed != 0,
    })
}

fn nvlink(device: &Device) -> Option<Nvlink> {
    let states = LINKS_TO_TRY.map(|link| device.link_wrapper_for(link).is_active());
    let mut count = Nvlink::default();
    for active in states.flatten() {
        count.links += 1;
        count.active += u32::from(active);
    }
    (count.links > 0).then_some(count)
}
