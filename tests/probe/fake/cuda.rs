//! The driver API. Like the real one, it refuses calls made out of order and addresses that it did not hand out.

use std::ffi::{CStr, CString, c_char};
use std::slice;
use std::sync::Mutex;

use super::ptx::{Memory, Module};
use super::{Gpu, Out, call, driver, fault, gpus, setting};

const INVALID_VALUE: u32 = 1;
const NOT_INITIALIZED: u32 = 3;
const NO_DEVICE: u32 = 100;
const INVALID_DEVICE: u32 = 101;
const INVALID_CONTEXT: u32 = 201;
const INVALID_PTX: u32 = 218;
const NOT_FOUND: u32 = 500;

struct State {
    started: bool,
    /// The ordinal of the current context's device.
    current: Option<i32>,
    /// A failed launch spoils the context for good.
    sticky: Result<(), u32>,
    memory: Memory,
    modules: Vec<Module>,
}

static STATE: Mutex<State> = Mutex::new(State {
    started: false,
    current: None,
    sticky: Ok(()),
    memory: Memory(Vec::new()),
    modules: Vec::new(),
});

fn visible() -> Vec<Gpu> {
    let Ok(list) = std::env::var("CUDA_VISIBLE_DEVICES") else {
        return gpus();
    };
    let gpu = |index: &str| gpus().into_iter().nth(index.parse().ok()?);
    list.split(',').map_while(gpu).collect()
}

fn device(ordinal: i32) -> Result<Gpu, u32> {
    if !STATE.lock().unwrap().started {
        return Err(NOT_INITIALIZED);
    }
    visible()
        .into_iter()
        .nth(ordinal as usize)
        .ok_or(INVALID_DEVICE)
}

fn in_context(name: &str, body: impl FnOnce(&mut State, Gpu) -> Result<(), u32>) -> u32 {
    call(name, || {
        let mut state = STATE.lock().unwrap();
        let gpu = visible().swap_remove(state.current.ok_or(INVALID_CONTEXT)? as usize);
        state.sticky?;
        body(&mut state, gpu)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuInit(flags: u32) -> u32 {
    call("cuInit", || match (flags, visible().len()) {
        (1.., _) => Err(INVALID_VALUE),
        (_, 0) => Err(NO_DEVICE),
        _ => {
            STATE.lock().unwrap().started = true;
            Ok(())
        }
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuGetErrorName(code: u32, name: Out<*const c_char>) -> u32 {
    let text = CString::new(format!("FAKE_ERROR_{code}")).unwrap();
    call("cuGetErrorName", || name.set(text.into_raw()))
}

#[unsafe(no_mangle)]
extern "C" fn cuDriverGetVersion(version: Out<i32>) -> u32 {
    call("cuDriverGetVersion", || version.set(driver().1))
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGetCount(count: Out<i32>) -> u32 {
    call("cuDeviceGetCount", || {
        device(0).and(count.set(visible().len() as i32))
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGet(handle: Out<i32>, ordinal: i32) -> u32 {
    call("cuDeviceGet", || device(ordinal).and(handle.set(ordinal)))
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGetName(name: Out<c_char>, length: i32, ordinal: i32) -> u32 {
    call("cuDeviceGetName", || {
        name.set_text(&device(ordinal)?.name, length as usize)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGetUuid(uuid: Out<[u8; 16]>, ordinal: i32) -> u32 {
    call("cuDeviceGetUuid", || {
        uuid.set(device(ordinal)?.uuid().to_be_bytes())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceTotalMem_v2(bytes: Out<usize>, ordinal: i32) -> u32 {
    call("cuDeviceTotalMem", || {
        let gpu = device(ordinal)?;
        bytes.set(gpu.total as usize / if gpu.has("mig") { 8 } else { 1 })
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGetAttribute(value: Out<i32>, attribute: u32, ordinal: i32) -> u32 {
    call("cuDeviceGetAttribute", || {
        match (attribute, device(ordinal)?) {
            (20, gpu) => value.set(if gpu.has("exclusive") { 3 } else { 0 }),
            (75, gpu) => value.set(gpu.capability.0),
            (76, gpu) => value.set(gpu.capability.1),
            (130, gpu) if driver().1 >= 12020 => value.set(gpu.has("numa").into()),
            (133, gpu) if driver().1 >= 12030 => value.set(gpu.has("mps").into()),
            _ => Err(INVALID_VALUE),
        }
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceCanAccessPeer(can: Out<i32>, one: i32, other: i32) -> u32 {
    call("cuDeviceCanAccessPeer", || {
        can.set((device(one)?.has("nvlink") && device(other)?.has("nvlink")).into())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuDevicePrimaryCtxRetain(context: Out<usize>, ordinal: i32) -> u32 {
    call("cuDevicePrimaryCtxRetain", || {
        fault(&format!(
            "cuDevicePrimaryCtxRetain@{}",
            device(ordinal)?.index
        ))?;
        context.set(ordinal as usize + 1)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxSetCurrent(context: usize) -> u32 {
    STATE.lock().unwrap().current = (context as i32).checked_sub(1).filter(|&at| at >= 0);
    0
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxSynchronize() -> u32 {
    in_context("cuCtxSynchronize", |_, _| Ok(()))
}

#[unsafe(no_mangle)]
extern "C" fn cuMemAlloc_v2(address: Out<u64>, bytes: usize) -> u32 {
    in_context("cuMemAlloc", |state, _| {
        address.set(state.memory.allocate(bytes))
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuMemcpyHtoD_v2(to: u64, from: *const u8, bytes: usize) -> u32 {
    in_context("cuMemcpyHtoD", |state, _| {
        let to = state.memory.at(to, bytes).ok_or(INVALID_VALUE)?;
        to.copy_from_slice(unsafe { slice::from_raw_parts(from, bytes) });
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuMemcpyDtoH_v2(to: *mut u8, from: u64, bytes: usize) -> u32 {
    in_context("cuMemcpyDtoH", |state, _| {
        let from = state.memory.at(from, bytes).ok_or(INVALID_VALUE)?;
        unsafe { slice::from_raw_parts_mut(to, bytes) }.copy_from_slice(from);
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuModuleLoadDataEx(
    handle: Out<usize>,
    image: *const c_char,
    count: u32,
    options: *const u32,
    values: *const *mut c_char,
) -> u32 {
    in_context("cuModuleLoadDataEx", |state, gpu| {
        if setting("CUDA_CACHE_DISABLE") != "1" {
            std::fs::create_dir_all(setting("HOME") + "/.nv/ComputeCache").unwrap();
        }
        let mut text = unsafe { CStr::from_ptr(image) }
            .to_string_lossy()
            .into_owned();
        if let Some((old, new)) = setting("FAKE_PTX_EDIT").split_once("=>") {
            text = text.replacen(old, new, 1);
        }
        let option = |wanted| {
            let at = (0..count as usize).find(|&at| unsafe { *options.add(at) } == wanted)?;
            Some(unsafe { *values.add(at) })
        };
        match Module::parse(&text, gpu.capability) {
            Ok(module) => {
                state.modules.push(module);
                handle.set(state.modules.len())
            }
            Err(message) => {
                if let (Some(log), Some(size)) = (option(5), option(6)) {
                    Out(log).set_text(&message, size.addr())?;
                }
                Err(INVALID_PTX)
            }
        }
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuModuleGetFunction(
    function: Out<usize>,
    module: usize,
    name: *const c_char,
) -> u32 {
    in_context("cuModuleGetFunction", |state, _| {
        let found =
            state.modules[module - 1].entry == unsafe { CStr::from_ptr(name) }.to_string_lossy();
        if found {
            function.set(module)
        } else {
            Err(NOT_FOUND)
        }
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuLaunchKernel(
    function: usize,
    grid_x: u32,
    grid_y: u32,
    grid_z: u32,
    block_x: u32,
    block_y: u32,
    block_z: u32,
    shared_bytes: u32,
    stream: usize,
    arguments: *const *const u8,
    extra: usize,
) -> u32 {
    in_context("cuLaunchKernel", |state, gpu| {
        let simple = (grid_z, block_y, block_z, shared_bytes, stream, extra) == (1, 1, 1, 0, 0, 0);
        if !simple || !(1..=1024).contains(&block_x) {
            return Err(INVALID_VALUE);
        }
        let module = &state.modules[function - 1];
        let argument =
            |at: usize, bytes| unsafe { slice::from_raw_parts(*arguments.add(at), bytes) }.to_vec();
        // A launch is asynchronous: its failure shows in the next call.
        state.sticky = fault(&format!("launch:{}", module.entry))
            .and_then(|()| fault(&format!("launch:{}@{}", module.entry, gpu.index)))
            .and_then(|()| module.run((grid_x, grid_y), block_x, argument, &mut state.memory));
        Ok(())
    })
}
