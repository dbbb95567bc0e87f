//! A made-up machine in a temporary folder: its own `/proc`, `/sys`, PATH, home and driver.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use gputriage_core::report::Report;
use tempfile::TempDir;

pub const P100: &str = "Tesla P100-PCIE-16GB|6.0|16384|0|";
pub const V100: &str = "Tesla V100-SXM2-32GB|7.0|32768|0|";
pub const RTX_4090: &str = "NVIDIA GeForce RTX 4090|8.9|24564|0|";
pub const RTX_5090: &str = "NVIDIA GeForce RTX 5090|12.0|32607|0|";
pub const A100: &str = "NVIDIA A100-SXM4-80GB|8.0|81920|0|datacenter nvlink";

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Then the linker finds the system's libcuda.so, whatever the made-up machine lacks.
pub fn has_a_real_driver() -> bool {
    let found = succeed(Command::new("gcc").arg("-print-file-name=libcuda.so"));
    found.starts_with('/')
}

pub fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?}: {errors}");
    String::from_utf8(output.stdout).unwrap()
}

/// Built once for each run, and moved into place whole: runs may overlap.
fn fake_driver() -> &'static Path {
    static BUILT: OnceLock<PathBuf> = OnceLock::new();
    BUILT.get_or_init(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
        let own = TempDir::new_in(folder).unwrap();
        let fresh = own.path().join("fake.so");
        let mut rustc = Command::new("rustc");
        rustc.args([
            "--edition=2024",
            "--crate-type=cdylib",
            "--crate-name=fake",
            "-Cstrip=debuginfo",
            "-o",
        ]);
        succeed(
            rustc
                .arg(&fresh)
                .arg(repository().join("tests/probe/fake/mod.rs")),
        );
        let library = folder.join("libfakedriver.so");
        fs::rename(fresh, &library).unwrap();
        library
    })
}

pub struct Machine {
    folder: TempDir,
    variables: BTreeMap<String, String>,
    arguments: Vec<String>,
}

impl Machine {
    /// No GPU, driver, compiler or Python.
    pub fn bare() -> Self {
        let mut machine = Self {
            folder: TempDir::new().unwrap(),
            variables: BTreeMap::new(),
            arguments: Vec::new(),
        };
        for (name, folder) in [
            ("PATH", "bin"),
            ("HOME", "own"),
            ("TMPDIR", "tmp"),
            ("LD_LIBRARY_PATH", "lib"),
        ] {
            let path = machine.path(folder);
            fs::create_dir(&path).unwrap();
            machine = machine.env(name, &path);
        }
        // Files that are no libraries hide a real driver from the loader, and fail to load as an absent one does.
        machine
            .file("lib/libcuda.so.1", "")
            .file("lib/libnvidia-ml.so.1", "")
            .file(
                "proc/meminfo",
                "MemTotal:       67108864 kB\nMemAvailable:   58720256 kB\n",
            )
            .file("sys/bus/pci/devices/0000:00:00.0/vendor", "0x8086\n")
    }

    /// A card on the bus, and nothing to drive it.
    pub fn card(self, slot: usize) -> Self {
        let device = format!("sys/bus/pci/devices/0000:{:02x}:00.0", slot + 1);
        self.file(&format!("{device}/vendor"), "0x10de\n")
            .file(&format!("{device}/class"), "0x030200\n")
            .file(&format!("{device}/device"), "0x20b2\n")
    }

    pub fn with_gpus(gpus: &[&str]) -> Self {
        let mut machine = Self::bare().env("FAKE_GPUS", &gpus.join(";"));
        for slot in 0..gpus.len() {
            machine = machine.card(slot).file(&format!("dev/nvidia{slot}"), "");
        }
        machine
            .driver("570.133.07", 12080)
            .file("dev/nvidiactl", "")
            .file("dev/nvidia-uvm", "")
            .link("lib/libcuda.so.1", fake_driver())
            .link("lib/libnvidia-ml.so.1", fake_driver())
    }

    pub fn driver(self, version: &str, ceiling: u32) -> Self {
        self.env("FAKE_DRIVER", &format!("{version}|{ceiling}"))
            .file("sys/module/nvidia/version", version)
    }

    pub fn faults(self, faults: &str) -> Self {
        self.env("FAKE_FAULTS", faults)
    }

    pub fn path(&self, relative: &str) -> String {
        self.folder.path().join(relative).display().to_string()
    }

    /// Makes room for a new file.
    fn vacate(&self, relative: &str) -> PathBuf {
        let path = self.folder.path().join(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let _ = fs::remove_file(&path);
        path
    }

    pub fn without(self, relative: &str) -> Self {
        self.vacate(relative);
        self
    }

    pub fn file(self, relative: &str, text: &str) -> Self {
        fs::write(self.vacate(relative), text).unwrap();
        self
    }

    pub fn link(self, relative: &str, target: impl AsRef<Path>) -> Self {
        symlink(target, self.vacate(relative)).unwrap();
        self
    }

    /// Written by `cp`: a file that this process had open for writing can be "busy" to another test's fork.
    pub fn script(self, relative: &str, body: &str) -> Self {
        let text = format!("#!/bin/sh\nPATH=/usr/bin:/bin\n{body}\n");
        let machine = self.file("script", &text);
        let path = machine.vacate(relative);
        succeed(Command::new("cp").arg(machine.path("script")).arg(&path));
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
        machine
    }

    /// The real compiler and linker.
    pub fn gcc(self) -> Self {
        let tools = ["gcc", "g++", "c++", "as", "ld"].into_iter();
        tools.fold(self, |machine, tool| {
            machine.link(&format!("bin/{tool}"), which::which(tool).unwrap())
        })
    }

    /// What the linker needs for `-lcuda`.
    pub fn libcuda_link(self) -> Self {
        self.link("lib/libcuda.so", fake_driver())
    }

    /// An interpreter that only answers the probe's question, with `name-version` packages.
    pub fn python(mut self, version: &str, packages: &[&str]) -> Self {
        for package in packages {
            self = self.file(&format!("site/{package}.dist-info/METADATA"), "");
        }
        let answer = serde_json::json!({
            "version": version, "executable": self.path("bin/python"), "prefix": self.path(""), "base_prefix": "/usr",
            "include": self.path("include"), "path": [self.path("site")], "torch": self.path("site/torch/__init__.py"),
        });
        let header = "typedef struct object PyObject;\nPyObject *PyLong_FromLong(long);\n";
        self.script("bin/python", &format!("echo \"$3\"'{answer}'"))
            .file("include/Python.h", header)
    }

    pub fn torch(self, version: &str, cuda: Option<&str>) -> Self {
        let cuda = cuda.map_or("None".to_owned(), |cuda| format!("'{cuda}'"));
        let source = format!(
            "__all__ = ['__version__', 'cuda']\n__version__ = '{version}'\ncuda: Optional[str] = {cuda}\nhip = None\n"
        );
        self.file("site/torch/version.py", &source)
    }

    /// A whole toolkit whose nvcc runs `compile`.
    pub fn toolkit(mut self, home: &str, version: &str, compile: &str) -> Self {
        for header in [
            "cuda_runtime.h",
            "cublas_v2.h",
            "cusparse.h",
            "cusolverDn.h",
        ] {
            self = self.file(&format!("{home}/include/{header}"), "");
        }
        let about = format!("Cuda compilation tools, release {version}, V{version}.89");
        let body = format!("[ \"$1\" = --version ] && echo '{about}' && exit\ntrue\n{compile}");
        self.script(&format!("{home}/bin/nvcc"), &body)
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.variables.insert(name.into(), value.into());
        self
    }

    /// Sets a variable to a path of this machine.
    pub fn env_path(self, name: &str, relative: &str) -> Self {
        let path = self.path(relative);
        self.env(name, &path)
    }

    pub fn args(mut self, arguments: &[&str]) -> Self {
        self.arguments
            .extend(arguments.iter().map(|it| it.to_string()));
        self
    }

    fn subcommand(&self, name: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gputriage"));
        command
            .env_clear()
            .envs(&self.variables)
            .current_dir(self.path("own"));
        command
            .args([name, "--system-root"])
            .arg(self.folder.path());
        command.args(&self.arguments);
        command
    }

    pub fn command(&self) -> Command {
        self.subcommand("probe")
    }

    /// `gputriage run` of a shell script.
    #[allow(dead_code, reason = "for the tests of `run`")]
    pub fn run(&self, script: &str) -> Command {
        let mut command = self.subcommand("run");
        command.args(["--format=json", "--", "/bin/sh", "-c", script]);
        command
    }

    /// Runs the probe, and checks what holds on every machine: status 0, a valid report, nothing left behind.
    pub fn probe_json(&self) -> String {
        let json = succeed(&mut self.command());
        let schema = include_str!("../../schema/probe-report.schema.json");
        let [schema, report] = [schema, &json].map(|text| serde_json::from_str(text).unwrap());
        jsonschema::validate(&schema, &report).unwrap();
        self.assert_tidy();
        json
    }

    pub fn probe(&self) -> Report {
        Report::parse(&self.probe_json()).unwrap()
    }

    pub fn assert_tidy(&self) {
        for folder in ["own", "tmp"] {
            let left: Vec<_> = fs::read_dir(self.path(folder))
                .into_iter()
                .flatten()
                .collect();
            assert!(left.is_empty(), "{left:?}");
        }
    }
}
