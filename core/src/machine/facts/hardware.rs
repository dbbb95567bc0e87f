//! Facts about the GPUs and their driver.

use super::{Reader, size};
use crate::machine::health;
use crate::model::report::{Driver, DriverLibrary, Gpu, IncidentKind, KernelStatus};

impl Reader<'_> {
    pub(super) fn all_gpus(&mut self) {
        let report = &self.found.report;
        self.add("probe.gpus", "/gpus", Some(report.gpus.len()));
        let has_passed = |gpu: &Gpu| {
            let statuses = gpu.kernels.named().map(|(_, result)| result.status);
            statuses.contains(&KernelStatus::Passed)
                && !statuses.contains(&KernelStatus::Failed)
                && !statuses.contains(&KernelStatus::WrongResult)
        };
        let passed = report.gpus.iter().filter(|gpu| has_passed(gpu)).count();
        self.add("probe.gpus_passed", "", Some(passed));
        if let Some(launch) = health::failed_launch(report) {
            self.add("probe.bad_launch", &launch.pointer, Some(&launch.what));
            self.add(
                "probe.launch_status",
                &launch.pointer,
                Some(launch.status.name()),
            );
            self.add("probe.launch_error", &launch.pointer, launch.code);
        }
        if let Some((what, pointer)) = health::hardware_error(report) {
            self.add("probe.hardware_error", &pointer, Some(what));
        }
    }

    pub(super) fn gpu(&mut self, position: usize, gpu: &Gpu) {
        let at = |field: &str| format!("/gpus/{position}/{field}");
        if gpu.error.is_none() || gpu.compute_capability.is_some() {
            self.add("gpu", &at("name"), Some(&gpu.name));
        }
        self.add(
            "compute_capability",
            &at("compute_capability"),
            gpu.compute_capability.as_ref(),
        );
        self.add(
            "gpu_memory",
            &at("memory_total_mib"),
            gpu.memory_total_mib.map(size),
        );
        self.add(
            "probe.gpu_used",
            &at("memory_used_mib"),
            gpu.memory_used_mib.map(size),
        );
        let memory = gpu.memory_used_mib.zip(gpu.memory_total_mib);
        let percent = memory.and_then(|(used, total)| used.saturating_mul(100).checked_div(total));
        self.add("probe.gpu_used_percent", &at("memory_used_mib"), percent);
        self.add("probe.gpu_processes", &at("processes"), gpu.processes);
        self.add(
            "probe.compute_mode",
            &at("compute_mode"),
            gpu.compute_mode.as_ref(),
        );
        self.add("probe.mig", &at("mig"), gpu.mig);
        for (kernel, result) in gpu.kernels.named() {
            let pointer = at(&format!("kernels/{kernel}/status"));
            self.add(
                &format!("probe.{kernel}"),
                &pointer,
                Some(result.status.name()),
            );
        }
        self.add(
            "probe.skipped_because",
            "",
            gpu.kernels.shfl_sync.detail.as_ref(),
        );
    }

    pub(super) fn driver(&mut self, driver: &Driver) {
        self.add("driver", "/driver/version", driver.version.as_ref());
        self.add(
            "driver_cuda",
            "/driver/cuda_ceiling",
            driver.cuda_ceiling.as_ref(),
        );
        self.add(
            "probe.kernel_module",
            "/driver/kernel_module",
            driver.kernel_module.as_ref(),
        );
        let cards = driver.pci_devices.as_ref();
        self.add("probe.pci_gpus", "/driver/pci_devices", cards.map(Vec::len));
        let holder = cards.and_then(|cards| cards.first()?.kernel_driver.as_ref());
        self.add(
            "probe.pci_driver",
            "/driver/pci_devices/0/kernel_driver",
            holder,
        );
        self.add(
            "probe.device_nodes",
            "/driver/device_nodes",
            Some(driver.device_nodes.len()),
        );
        // A scheduler denies the GPUs of other jobs; only the nodes that every job needs count.
        let is_shared =
            |node: &&String| ["nvidiactl", "nvidia-uvm", "dxg"].contains(&node.as_str());
        let denied = driver.device_nodes_denied.iter().find(is_shared);
        self.add("probe.denied_node", "/driver/device_nodes_denied/0", denied);
        self.add(
            "probe.libcuda",
            "/driver/cuda/library",
            driver.cuda.library.as_ref(),
        );
        self.library("cuda", &driver.cuda);
        self.library("nvml", &driver.nvml);
    }

    fn library(&mut self, name: &str, library: &DriverLibrary) {
        let mut incidents = self.found.report.incidents.iter().enumerate();
        let incident = incidents.find(|(_, incident)| {
            incident.check == name
                && matches!(incident.kind, IncidentKind::Hang | IncidentKind::Crash)
        });
        let (state, message, pointer) = match (&library.error, incident, library.device_count) {
            (Some(error), ..) => {
                let state = error
                    .code
                    .map_or("absent".to_owned(), |code| code.to_string());
                (
                    state,
                    error.message.as_str(),
                    format!("/driver/{name}/error/message"),
                )
            }
            (_, Some((at, incident)), _) => {
                let state = if incident.kind == IncidentKind::Hang {
                    "hang"
                } else {
                    "crash"
                };
                (
                    state.to_owned(),
                    incident.detail.as_str(),
                    format!("/incidents/{at}/detail"),
                )
            }
            (.., Some(_)) => ("ok".to_owned(), "", format!("/driver/{name}/device_count")),
            _ => return,
        };
        self.add(&format!("probe.{name}"), &pointer, Some(state));
        self.add(&format!("probe.{name}_message"), &pointer, Some(message));
    }
}
