//! The report's account of the GPUs and their driver.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Gpu {
    pub name: String,
    /// Such as `8.9`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compute_capability: Option<String>,
    /// Its number in `nvidia-smi`. Absent when NVML does not list it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub index: Option<u32>,
    /// Its number in CUDA, as in `cuda:0`. Absent when CUDA does not see it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cuda_index: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory_total_mib: Option<u64>,
    /// What other processes held before the probe touched the GPU. Pages that the system caches there do not count.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory_used_mib: Option<u64>,
    /// How many other processes compute on it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub processes: Option<u32>,
    /// `default`, `exclusive-process`, `exclusive-thread` or `prohibited`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compute_mode: Option<String>,
    /// True if CUDA reaches it through the Multi-Process Service.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mps: Option<bool>,
    /// Whether MIG is enabled. Absent on a GPU without MIG.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mig: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ecc: Option<Ecc>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remapped_rows: Option<RemappedRows>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nvlink: Option<Nvlink>,
    /// The `cuda_index` of each GPU whose memory CUDA says that this one can access.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub peers: Option<Vec<u32>>,
    /// Why NVML could not read this GPU.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<VendorError>,
    pub kernels: Kernels,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Ecc {
    pub enabled: bool,
    /// Errors since the driver was loaded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub corrected: Option<u64>,
    /// Errors since the driver was loaded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub uncorrected: Option<u64>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct RemappedRows {
    pub correctable: u32,
    pub uncorrectable: u32,
    /// A remapping waits for a reset of the GPU.
    pub pending: bool,
    /// A remapping has failed: the GPU has run out of spare rows.
    pub failed: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Nvlink {
    pub links: u32,
    pub active: u32,
}

/// The three launches. A pass means only that this kernel gave the right numbers.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Kernels {
    /// A butterfly reduction across a warp with `shfl.sync`.
    pub shfl_sync: KernelResult,
    /// Conversion to bfloat16, and a fused multiply-add in it.
    pub bf16: KernelResult,
    /// One Adam step over several tensors in one launch.
    pub fused_adam: KernelResult,
}

impl Kernels {
    /// Each result with its JSON name.
    pub fn named(&self) -> [(&'static str, &KernelResult); 3] {
        [
            ("shfl_sync", &self.shfl_sync),
            ("bf16", &self.bf16),
            ("fused_adam", &self.fused_adam),
        ]
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct KernelResult {
    pub status: KernelStatus,
    /// Why, for any status but `passed`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<VendorError>,
    /// What the driver's PTX compiler said.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub jit_log: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum KernelStatus {
    Passed,
    /// The kernel ran, and its numbers differ from the CPU's.
    WrongResult,
    Failed,
    /// The GPU or its driver lacks what the kernel needs.
    Unsupported,
    /// Not tried. A status that a later version added is read as this.
    #[default]
    #[serde(other)]
    Skipped,
}

impl KernelStatus {
    pub fn name(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::WrongResult => "wrong-result",
            Self::Failed => "failed",
            Self::Unsupported => "unsupported",
            Self::Skipped => "skipped",
        }
    }
}

/// A failed call into one of NVIDIA's libraries.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct VendorError {
    /// The function, or `dlopen` when the library itself did not load.
    pub call: String,
    /// The `CUresult` or `nvmlReturn_t`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<u32>,
    pub message: String,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Driver {
    /// The version that NVML reports, or else the kernel module's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// The newest CUDA that the driver fully supports: the "CUDA Version" of `nvidia-smi`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cuda_ceiling: Option<String>,
    /// The management library, `libnvidia-ml`.
    pub nvml: DriverLibrary,
    /// The driver API, `libcuda`.
    pub cuda: DriverLibrary,
    /// The version of the `nvidia` kernel module, if it is loaded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kernel_module: Option<String>,
    /// NVIDIA's display and 3D controllers on the PCI bus. Absent when the bus cannot be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pci_devices: Option<Vec<PciDevice>>,
    /// NVIDIA's nodes under `/dev`, and WSL's `dxg`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub device_nodes: Vec<String>,
    /// Those of them that this user may not read and write.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub device_nodes_denied: Vec<String>,
}

/// What became of loading one of the driver's libraries and asking it for its GPUs.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct DriverLibrary {
    /// The file that was loaded, with links resolved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub library: Option<String>,
    /// Absent when it neither answered nor failed: see the incidents.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub device_count: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<VendorError>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct PciDevice {
    /// The model's PCI device id, such as `0x2684`.
    pub device_id: String,
    /// The kernel driver that holds it, such as `nvidia`, `nouveau` or `vfio-pci`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kernel_driver: Option<String>,
}
