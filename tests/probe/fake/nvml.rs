//! NVML. A device's handle is its index plus one.

use std::ffi::c_char;

use super::{Gpu, Out, call, driver, fault, gpus};

const INVALID_ARGUMENT: u32 = 2;
const NOT_SUPPORTED: u32 = 3;
const INSUFFICIENT_SIZE: u32 = 7;
/// What the one process on a `numa` GPU holds. The rest of its used memory is the system's.
const HELD_ON_A_NUMA_NODE: u64 = 600 << 20;

fn on_gpu(name: &str, handle: usize, body: impl FnOnce(Gpu) -> Result<(), u32>) -> u32 {
    call(name, || {
        fault(&format!("{name}@{}", handle - 1))?;
        body(gpus().swap_remove(handle - 1))
    })
}

fn only_with(gpu: &Gpu, flag: &str) -> Result<(), u32> {
    gpu.has(flag).then_some(()).ok_or(NOT_SUPPORTED)
}

#[unsafe(no_mangle)]
extern "C" fn nvmlInit_v2() -> u32 {
    call("nvmlInit", || Ok(()))
}

#[unsafe(no_mangle)]
extern "C" fn nvmlSystemGetDriverVersion(version: Out<c_char>, length: u32) -> u32 {
    call("nvmlSystemGetDriverVersion", || {
        version.set_text(&driver().0, length as usize)
    })
}

#[unsafe(no_mangle)]
extern "C" fn nvmlSystemGetCudaDriverVersion_v2(version: Out<i32>) -> u32 {
    call("nvmlSystemGetCudaDriverVersion", || version.set(driver().1))
}

#[unsafe(no_mangle)]
extern "C" fn nvmlDeviceGetCount_v2(count: Out<u32>) -> u32 {
    call("nvmlDeviceGetCount", || count.set(gpus().len() as u32))
}

#[unsafe(no_mangle)]
extern "C" fn nvmlDeviceGetHandleByIndex_v2(index: u32, handle: Out<usize>) -> u32 {
    let own = index as usize + 1;
    on_gpu("nvmlDeviceGetHandleByIndex", own, |_| handle.set(own))
}

#[unsafe(no_mangle)]
extern "C" fn nvmlDeviceGetName(handle: usize, name: Out<c_char>, length: u32) -> u32 {
    on_gpu("nvmlDeviceGetName", handle, |gpu| {
        name.set_text(&gpu.name, length as usize)
    })
}

#[unsafe(no_mangle)]
extern "C" fn nvmlDeviceGetUUID(handle: usize, uuid: Out<c_char>, length: u32) -> u32 {
    on_gpu("nvmlDeviceGetUUID", handle, |gpu| {
        let mut text = format!("{:032x}", gpu.uuid());
        for at in [20, 16, 12, 8] {
            text.insert(at, '-');
        }
        uuid.set_text(&format!("GPU-{text}"), length as usize)
    })
}

#[unsafe(no_mangle)]
extern "C" fn nvmlDeviceGetCudaComputeCapability(
    handle: usize,
    major: Out<i32>,
    minor: Out<i32>,
) -> u32 {
    on_gpu("nvmlDeviceGetCudaComputeCapability", handle, |gpu| {
        major.set(gpu.capability.0).and(minor.set(gpu.capability.1))
    })
}

#[unsafe(no_mangle)]
extern "C" fn nvmlDeviceGetMemoryInfo(handle: usize, memory: Out<[u64; 3]>) -> u32 {
    on_gpu("nvmlDeviceGetMemoryInfo", handle, |gpu| {
        memory.set([gpu.total, gpu.total - gpu.used, gpu.used])
    })
}

#[unsafe(no_mangle)]
extern "C" fn nvmlDeviceGetMemoryInfo_v2(handle: usize, memory: Out<[u64; 5]>) -> u32 {
    on_gpu("nvmlDeviceGetMemoryInfo_v2", handle, |gpu| {
        let (version, reserved) = (0, 0);
        memory.set([version, gpu.total, reserved, gpu.total - gpu.used, gpu.used])
    })
}

#[unsafe(no_mangle)]
extern "C" fn nvmlDeviceGetComputeRunningProcesses_v3(
    handle: usize,
    count: Out<u32>,
    list: Out<[u64; 3]>,
) -> u32 {
    on_gpu(
        "nvmlDeviceGetComputeRunningProcesses",
        handle,
        |gpu| match gpu.used {
            0 => count.set(0),
            _ if list.0.is_null() => count.set(1).and(Err(INSUFFICIENT_SIZE)),
            _ if gpu.has("numa") => count.set(1).and(list.set([77, HELD_ON_A_NUMA_NODE, 0])),
            used => count.set(1).and(list.set([77, used, 0])),
        },
    )
}

#[unsafe(no_mangle)]
extern "C" fn nvmlDeviceGetNumaNodeId(handle: usize, node: Out<u32>) -> u32 {
    on_gpu("nvmlDeviceGetNumaNodeId", handle, |gpu| {
        only_with(&gpu, "numa").and_then(|()| node.set(1))
    })
}

#[unsafe(no_mangle)]
extern "C" fn nvmlDeviceGetComputeMode(handle: usize, mode: Out<u32>) -> u32 {
    on_gpu("nvmlDeviceGetComputeMode", handle, |gpu| {
        mode.set(if gpu.has("exclusive") { 3 } else { 0 })
    })
}

#[unsafe(no_mangle)]
extern "C" fn nvmlDeviceGetMigMode(handle: usize, current: Out<u32>, pending: Out<u32>) -> u32 {
    on_gpu("nvmlDeviceGetMigMode", handle, |gpu| {
        only_with(&gpu, "datacenter")?;
        current.set(gpu.has("mig").into()).and(pending.set(0))
    })
}

#[unsafe(no_mangle)]
extern "C" fn nvmlDeviceGetEccMode(handle: usize, current: Out<u32>, pending: Out<u32>) -> u32 {
    on_gpu("nvmlDeviceGetEccMode", handle, |gpu| {
        only_with(&gpu, "datacenter")?;
        current.set(1).and(pending.set(1))
    })
}

#[unsafe(no_mangle)]
extern "C" fn nvmlDeviceGetTotalEccErrors(
    handle: usize,
    uncorrected: u32,
    lifetime: u32,
    count: Out<u64>,
) -> u32 {
    on_gpu("nvmlDeviceGetTotalEccErrors", handle, |gpu| {
        count.set(match (uncorrected, lifetime) {
            (0, 0) => 7,
            (1, 0) => 2 * u64::from(gpu.has("worn")),
            _ => 900,
        })
    })
}

#[unsafe(no_mangle)]
extern "C" fn nvmlDeviceGetRemappedRows(
    handle: usize,
    correctable: Out<u32>,
    uncorrectable: Out<u32>,
    pending: Out<u32>,
    failed: Out<u32>,
) -> u32 {
    on_gpu("nvmlDeviceGetRemappedRows", handle, |gpu| {
        only_with(&gpu, "datacenter")?;
        let worn = u32::from(gpu.has("worn"));
        correctable.set(3 * worn).and(uncorrectable.set(8 * worn))?;
        pending.set(0).and(failed.set(worn))
    })
}

#[unsafe(no_mangle)]
extern "C" fn nvmlDeviceGetNvLinkState(handle: usize, link: u32, active: Out<u32>) -> u32 {
    on_gpu("nvmlDeviceGetNvLinkState", handle, |gpu| match link {
        0..12 => only_with(&gpu, "nvlink")
            .and_then(|()| active.set((link > 0 || !gpu.has("worn")).into())),
        12..36 => only_with(&gpu, "36-links").and_then(|()| active.set(1)),
        _ => Err(INVALID_ARGUMENT),
    })
}
