//! What one library says about the GPUs, sent from the child piece by piece.

use gputriage_core::report::{Gpu, VendorError};
use serde::{Deserialize, Serialize};

use super::cuda::{Cuda, Device};
use crate::probe::child::{Outcome, emit};

/// More than any machine has; a confused driver's count must not keep the child busy.
pub const MOST_GPUS: u32 = 64;

#[derive(Serialize, Deserialize)]
pub enum Event {
    Library(Option<String>),
    Version(String),
    /// The newest CUDA that the driver supports, such as 12040.
    Ceiling(i32),
    Count(u32),
    Gpu(Box<Listed>),
    Failed(VendorError),
}

#[derive(Default, Serialize, Deserialize)]
pub struct Listed {
    pub gpu: Gpu,
    /// In hexadecimal. It pairs NVML's GPUs with CUDA's, and stays out of the report.
    pub uuid: Option<String>,
    /// The system manages the GPU's memory, as on a GH200, and keeps its own pages there too.
    pub is_numa_node: bool,
    /// The sum of what each process holds.
    pub held_mib: Option<u64>,
}

#[derive(Default)]
pub struct Listing {
    pub library: Option<String>,
    pub version: Option<String>,
    pub ceiling: Option<String>,
    pub count: Option<u32>,
    pub gpus: Vec<Listed>,
    pub error: Option<VendorError>,
}

impl Listing {
    pub fn read(outcome: &Outcome) -> Self {
        let mut listing = Self::default();
        for event in outcome.events() {
            match event {
                Event::Library(path) => listing.library = path,
                Event::Version(version) => listing.version = Some(version),
                Event::Ceiling(number) => {
                    let version = format!("{}.{}", number / 1000, number % 1000 / 10);
                    listing.ceiling = (number > 0).then_some(version);
                }
                Event::Count(count) => listing.count = Some(count),
                Event::Gpu(listed) => listing.gpus.push(*listed),
                Event::Failed(error) => listing.error = Some(error),
            }
        }
        listing
    }
}

/// In the child: lists what the driver API sees, without making a context.
pub fn list_cuda() -> Result<(), VendorError> {
    let cuda = Cuda::load()?;
    emit(&Event::Library(cuda.path.clone()));
    if let Ok(version) = cuda.version() {
        emit(&Event::Ceiling(version));
    }
    cuda.init()?;
    let count = cuda.device_count()?.min(MOST_GPUS);
    emit(&Event::Count(count));
    let devices = (0..count).map(|ordinal| cuda.device(ordinal));
    let devices: Vec<Device> = devices.collect::<Result<_, _>>()?;
    for (ordinal, device) in (0..).zip(&devices) {
        let (major, minor) = device.compute_capability()?;
        let peers = (0..).zip(&devices).filter(|&(other, peer)| {
            other != ordinal && device.can_access(peer).unwrap_or_default()
        });
        let gpu = Gpu {
            name: device.name()?,
            compute_capability: Some(format!("{major}.{minor}")),
            cuda_index: Some(ordinal),
            memory_total_mib: device.total_bytes().ok().map(|bytes| bytes as u64 >> 20),
            compute_mode: device.compute_mode().map(str::to_owned),
            mps: device.uses_mps(),
            peers: (count > 1).then(|| peers.map(|(other, _)| other).collect()),
            ..Gpu::default()
        };
        emit(&Event::Gpu(Box::new(Listed {
            gpu,
            uuid: device.uuid().ok(),
            is_numa_node: device.is_numa_node(),
            held_mib: None,
        })));
    }
    Ok(())
}
