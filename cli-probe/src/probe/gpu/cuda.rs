//! The few calls of the CUDA driver API that the probe needs. For child processes only.
//!
//! Nothing is freed: the process ends within moments, and the driver then releases everything.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::marker::PhantomData;
use std::ptr;

use gputriage_core::report::VendorError;
use libloading::Library;

use super::library;
use crate::probe::os;

// The tests compile these constants and the signatures below against NVIDIA's cuda.h.
pub const CUDA_ERROR_OUT_OF_MEMORY: u32 = 2;
pub const CUDA_ERROR_STUB_LIBRARY: u32 = 34;
pub const CUDA_ERROR_DEVICE_UNAVAILABLE: u32 = 46;
pub const CUDA_ERROR_UNSUPPORTED_PTX_VERSION: u32 = 222;
pub const CUDA_ERROR_JIT_COMPILATION_DISABLED: u32 = 223;
pub const CUDA_ERROR_MPS_CONNECTION_FAILED: u32 = 805;
pub const CUDA_ERROR_MPS_CLIENT_TERMINATED: u32 = 810;
const CU_DEVICE_ATTRIBUTE_COMPUTE_MODE: u32 = 20;
const CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: u32 = 75;
const CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: u32 = 76;
const CU_DEVICE_ATTRIBUTE_NUMA_CONFIG: u32 = 130;
const CU_DEVICE_ATTRIBUTE_MPS_ENABLED: u32 = 133;
const CU_DEVICE_NUMA_CONFIG_NUMA_NODE: u32 = 1;
const CU_COMPUTEMODE_DEFAULT: u32 = 0;
const CU_COMPUTEMODE_PROHIBITED: u32 = 2;
const CU_COMPUTEMODE_EXCLUSIVE_PROCESS: u32 = 3;
const CU_JIT_ERROR_LOG_BUFFER: u32 = 5;
const CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES: u32 = 6;

type CUresult = u32;
type CUdevice = c_int;
type CUdeviceptr = u64;
#[allow(non_camel_case_types)]
type CUdevice_attribute = u32;
#[allow(non_camel_case_types)]
type CUjit_option = u32;
type CUuuid = [u8; 16];
type CUcontext = *mut c_void;
type CUmodule = *mut c_void;
type CUfunction = *mut c_void;
type CUstream = *mut c_void;

/// Makes each function a method that looks its symbol up, so that a missing one fails only its own call.
macro_rules! driver_api {
    ($(fn $name:ident($($argument:ident: $type:ty),*);)+) => {
        #[allow(non_snake_case, clippy::too_many_arguments)]
        impl Cuda {$(
            unsafe fn $name(&self, $($argument: $type),*) -> Result<(), VendorError> {
                let call = stringify!($name);
                // SAFETY: the signature is the header's; the caller answers for the pointers.
                let code = unsafe {
                    let function = self.library.get::<unsafe extern "system" fn($($type),*) -> CUresult>(call);
                    function.map_err(|error| library::error(call, &error))?($($argument),*)
                };
                if code == 0 { Ok(()) } else { Err(self.error(call, code)) }
            }
        )+}
    };
}

driver_api! {
    fn cuInit(flags: c_uint);
    fn cuGetErrorName(error: CUresult, name: *mut *const c_char);
    fn cuDriverGetVersion(version: *mut c_int);
    fn cuDeviceGetCount(count: *mut c_int);
    fn cuDeviceGet(device: *mut CUdevice, ordinal: c_int);
    fn cuDeviceGetName(name: *mut c_char, length: c_int, device: CUdevice);
    fn cuDeviceGetUuid(uuid: *mut CUuuid, device: CUdevice);
    fn cuDeviceTotalMem_v2(bytes: *mut usize, device: CUdevice);
    fn cuDeviceGetAttribute(value: *mut c_int, attribute: CUdevice_attribute, device: CUdevice);
    fn cuDeviceCanAccessPeer(can: *mut c_int, device: CUdevice, peer: CUdevice);
    fn cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: CUdevice);
    fn cuCtxSetCurrent(context: CUcontext);
    fn cuCtxSynchronize();
    fn cuMemAlloc_v2(address: *mut CUdeviceptr, bytes: usize);
    fn cuMemcpyHtoD_v2(to: CUdeviceptr, from: *const c_void, bytes: usize);
    fn cuMemcpyDtoH_v2(to: *mut c_void, from: CUdeviceptr, bytes: usize);
    fn cuModuleLoadDataEx(module: *mut CUmodule, image: *const c_void, count: c_uint, options: *mut CUjit_option, values: *mut *mut c_void);
    fn cuModuleGetFunction(function: *mut CUfunction, module: CUmodule, name: *const c_char);
    fn cuLaunchKernel(function: CUfunction, grid_x: c_uint, grid_y: c_uint, grid_z: c_uint, block_x: c_uint, block_y: c_uint, block_z: c_uint, shared_bytes: c_uint, stream: CUstream, arguments: *mut *mut c_void, extra: *mut *mut c_void);
}

pub struct Cuda {
    library: &'static Library,
    pub path: Option<String>,
}

/// Calls a function that answers through a pointer.
fn answer<T: Default>(
    call: impl FnOnce(*mut T) -> Result<(), VendorError>,
) -> Result<T, VendorError> {
    let mut value = T::default();
    call(&mut value).map(|()| value)
}

fn text_of(buffer: &[u8]) -> String {
    let text = buffer.split(|&byte| byte == 0).next().unwrap_or_default();
    String::from_utf8_lossy(text).trim().to_owned()
}

// SAFETY, for all calls below: every pointer is to a live local of the size that the call is told or expects.
impl Cuda {
    pub fn load() -> Result<Self, VendorError> {
        let (library, path) = library::open(os::CUDA_LIBRARY, "cuInit")?;
        Ok(Self { library, path })
    }

    fn error(&self, call: &str, code: CUresult) -> VendorError {
        // The stub fails to name its own error, and asking why must not go round in circles.
        let name = (call != "cuGetErrorName")
            .then(|| answer(|name| unsafe { self.cuGetErrorName(code, name) }).ok())
            .flatten()
            .filter(|name| !name.is_null());
        let message = match name {
            Some(name) => unsafe { CStr::from_ptr(name) }.to_string_lossy().into(),
            None if code == CUDA_ERROR_STUB_LIBRARY => "CUDA_ERROR_STUB_LIBRARY".to_owned(),
            None => format!("CUDA error {code}"),
        };
        VendorError {
            call: call.to_owned(),
            code: Some(code),
            message,
        }
    }

    pub fn init(&self) -> Result<(), VendorError> {
        unsafe { self.cuInit(0) }
    }

    /// Such as 12040. Works before `init`.
    pub fn version(&self) -> Result<i32, VendorError> {
        answer(|version| unsafe { self.cuDriverGetVersion(version) })
    }

    pub fn device_count(&self) -> Result<u32, VendorError> {
        answer(|count| unsafe { self.cuDeviceGetCount(count) }).map(c_int::unsigned_abs)
    }

    pub fn device(&self, ordinal: u32) -> Result<Device<'_>, VendorError> {
        let handle = answer(|device| unsafe { self.cuDeviceGet(device, ordinal.cast_signed()) })?;
        Ok(Device { cuda: self, handle })
    }
}

pub struct Device<'a> {
    cuda: &'a Cuda,
    handle: CUdevice,
}

impl<'a> Device<'a> {
    pub fn name(&self) -> Result<String, VendorError> {
        let mut name = [0u8; 256];
        let (start, length) = (name.as_mut_ptr().cast(), name.len() as c_int);
        unsafe { self.cuda.cuDeviceGetName(start, length, self.handle) }?;
        Ok(text_of(&name))
    }

    /// In hexadecimal. For a MIG instance, that of the whole GPU.
    pub fn uuid(&self) -> Result<String, VendorError> {
        let uuid = answer(|uuid| unsafe { self.cuda.cuDeviceGetUuid(uuid, self.handle) })?;
        Ok(format!("{:032x}", u128::from_be_bytes(uuid)))
    }

    pub fn total_bytes(&self) -> Result<usize, VendorError> {
        answer(|bytes| unsafe { self.cuda.cuDeviceTotalMem_v2(bytes, self.handle) })
    }

    fn attribute(&self, which: CUdevice_attribute) -> Result<i32, VendorError> {
        answer(|value| unsafe { self.cuda.cuDeviceGetAttribute(value, which, self.handle) })
    }

    pub fn compute_capability(&self) -> Result<(i32, i32), VendorError> {
        Ok((
            self.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?,
            self.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
        ))
    }

    pub fn compute_mode(&self) -> Option<&'static str> {
        let mode = self.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_MODE).ok()?;
        match mode.cast_unsigned() {
            CU_COMPUTEMODE_DEFAULT => Some("default"),
            CU_COMPUTEMODE_PROHIBITED => Some("prohibited"),
            CU_COMPUTEMODE_EXCLUSIVE_PROCESS => Some("exclusive-process"),
            _ => None,
        }
    }

    /// Whether contexts go through the Multi-Process Service. Drivers before CUDA 12.3 do not say.
    pub fn uses_mps(&self) -> Option<bool> {
        Some(self.attribute(CU_DEVICE_ATTRIBUTE_MPS_ENABLED).ok()? != 0)
    }

    pub fn is_numa_node(&self) -> bool {
        let config = self.attribute(CU_DEVICE_ATTRIBUTE_NUMA_CONFIG);
        config.is_ok_and(|config| config.cast_unsigned() == CU_DEVICE_NUMA_CONFIG_NUMA_NODE)
    }

    pub fn can_access(&self, peer: &Device) -> Result<bool, VendorError> {
        let (this, peer) = (self.handle, peer.handle);
        answer(|can| unsafe { self.cuda.cuDeviceCanAccessPeer(can, this, peer) })
            .map(|can| can != 0)
    }

    /// `before_launch` is called when a kernel has been compiled and is about to run.
    pub fn context(&self, before_launch: fn()) -> Result<Context<'a>, VendorError> {
        let cuda = self.cuda;
        let context =
            answer(|context| unsafe { cuda.cuDevicePrimaryCtxRetain(context, self.handle) })?;
        unsafe { cuda.cuCtxSetCurrent(context) }?;
        Ok(Context {
            cuda,
            before_launch,
            jit_log: RefCell::default(),
        })
    }
}

/// The current context of this thread.
pub struct Context<'a> {
    cuda: &'a Cuda,
    before_launch: fn(),
    /// What the PTX compiler said of the last module.
    pub jit_log: RefCell<String>,
}

/// A number, for which any bytes from the GPU are a valid value.
pub trait Element: Copy + Default {}
impl Element for u16 {}
impl Element for u32 {}
impl Element for u64 {}
impl Element for f32 {}

pub struct Buffer<T> {
    pub address: CUdeviceptr,
    length: usize,
    element: PhantomData<T>,
}

impl<T> Buffer<T> {
    pub fn argument(&self) -> Argument {
        Argument::Address(self.address)
    }
}

pub enum Argument {
    Address(CUdeviceptr),
    Float(f32),
}

pub struct Grid {
    pub blocks: (u32, u32),
    pub threads: u32,
}

impl Context<'_> {
    pub fn upload<T: Element>(&self, values: &[T]) -> Result<Buffer<T>, VendorError> {
        let (from, bytes) = (values.as_ptr().cast(), size_of_val(values));
        let address = answer(|address| unsafe { self.cuda.cuMemAlloc_v2(address, bytes) })?;
        unsafe { self.cuda.cuMemcpyHtoD_v2(address, from, bytes) }?;
        Ok(Buffer {
            address,
            length: values.len(),
            element: PhantomData,
        })
    }

    pub fn download<T: Element>(&self, buffer: &Buffer<T>) -> Result<Vec<T>, VendorError> {
        let mut values = vec![T::default(); buffer.length];
        let (to, bytes) = (values.as_mut_ptr().cast(), size_of_val(&values[..]));
        unsafe { self.cuda.cuMemcpyDtoH_v2(to, buffer.address, bytes) }?;
        Ok(values)
    }

    fn compile(&self, ptx: &str) -> Result<CUmodule, VendorError> {
        let image = CString::new(ptx).unwrap_or_default();
        let mut log = [0u8; 1024];
        let mut options = [CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
        // A size is passed in place of a pointer.
        let mut values = [
            log.as_mut_ptr().cast(),
            ptr::without_provenance_mut(log.len()),
        ];
        let (count, options) = (options.len() as c_uint, options.as_mut_ptr());
        let module = answer(|module| unsafe {
            let (image, values) = (image.as_ptr().cast(), values.as_mut_ptr());
            self.cuda
                .cuModuleLoadDataEx(module, image, count, options, values)
        });
        self.jit_log.replace(text_of(&log));
        module
    }

    /// Compiles `ptx`, runs its `entry` and waits for it. `arguments` must be those that the entry declares.
    pub fn launch(
        &self,
        ptx: &str,
        entry: &CStr,
        grid: Grid,
        arguments: &[Argument],
    ) -> Result<(), VendorError> {
        let (cuda, module) = (self.cuda, self.compile(ptx)?);
        let function = answer(|function| unsafe {
            cuda.cuModuleGetFunction(function, module, entry.as_ptr())
        })?;
        let pointer = |argument: &Argument| match argument {
            Argument::Address(address) => ptr::from_ref(address).cast_mut().cast(),
            Argument::Float(value) => ptr::from_ref(value).cast_mut().cast(),
        };
        let mut pointers: Vec<*mut c_void> = arguments.iter().map(pointer).collect();
        let ((x, y), threads) = (grid.blocks, grid.threads);
        let (stream, pointers, extra) = (ptr::null_mut(), pointers.as_mut_ptr(), ptr::null_mut());
        (self.before_launch)();
        unsafe {
            cuda.cuLaunchKernel(function, x, y, 1, threads, 1, 1, 0, stream, pointers, extra)?;
            cuda.cuCtxSynchronize()
        }
    }
}
