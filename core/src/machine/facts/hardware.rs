//! Facts about the GPUs and their driver.

use std::cmp::Ordering;

use super::{Reader, size};
use crate::machine::health;
use crate::model::diagnosis::Quote;
use crate::model::report::{Driver, DriverLibrary, Gpu, IncidentKind, KernelStatus};
use crate::model::value;
use crate::rules::Values;
use crate::scope::Evidence;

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
        let skipped = report.gpus.iter().enumerate().find_map(|(at, gpu)| {
            let mut results = gpu.kernels.named().into_iter();
            let (kernel, result) =
                results.find(|(_, it)| it.status == KernelStatus::Skipped && it.error.is_some())?;
            let pointer = format!("/gpus/{at}/kernels/{kernel}/error/message");
            Some((pointer, result.error.as_ref()?.code))
        });
        if let Some((pointer, code)) = skipped {
            self.add("probe.skipped_error", &pointer, code);
        }
        let capabilities = report.gpus.iter().map(|it| it.compute_capability.as_ref());
        let oldest = capabilities.collect::<Option<Vec<_>>>().and_then(|all| {
            let order = |a: &&String, b: &&String| value::order(a, b).unwrap_or(Ordering::Equal);
            all.into_iter().min_by(order)
        });
        self.add("probe.oldest_capability", "/gpus", oldest);
        for (name, is_hidden) in [
            ("probe.hardware_error", false),
            ("probe.hidden_hardware_error", true),
        ] {
            let gpus = report.gpus.iter().enumerate();
            let mut gpus = gpus.filter(|(_, gpu)| health::is_hidden(report, gpu) == is_hidden);
            if let Some((what, quote)) = gpus.find_map(|(at, gpu)| self.hardware_error(at, gpu)) {
                self.add_quoted(name, quote, Some(what));
            }
        }
    }

    /// What the rules say is wrong with one GPU, and the field that shows it.
    fn hardware_error(&self, position: usize, gpu: &Gpu) -> Option<(String, Option<Quote>)> {
        let mut own = Reader {
            observations: Vec::new(),
            ..*self
        };
        own.gpu(position, gpu);
        let evidence = Evidence::gather(self.rules, &[], own.observations);
        let scope = evidence.scope();
        self.rules.machine.hardware_error.iter().find_map(|rule| {
            let (holds, asked) = scope.watching(|| scope.allows(&rule.when, &[]));
            let text = rule.text.fill(&scope).filter(|_| holds)?;
            let quote = asked.iter().find_map(|fact| scope.quote(fact)).cloned();
            let label = health::gpu_label(position, gpu);
            Some((format!("{label} {text}"), quote))
        })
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
        self.add("probe.mps", &at("mps"), gpu.mps);
        let code = gpu.error.as_ref().and_then(|error| error.code);
        self.add("probe.gpu_error", &at("error/message"), code);
        let uncorrected = gpu.ecc.as_ref().and_then(|ecc| ecc.uncorrected);
        self.add("probe.ecc_uncorrected", &at("ecc/uncorrected"), uncorrected);
        if let Some(rows) = &gpu.remapped_rows {
            for (field, value) in [("failed", rows.failed), ("pending", rows.pending)] {
                let pointer = at(&format!("remapped_rows/{field}"));
                self.add(&format!("probe.remap_{field}"), &pointer, Some(value));
            }
        }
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
