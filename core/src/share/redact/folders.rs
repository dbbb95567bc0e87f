//! Which parts of a path stay: those that a diagnosis needs. Any other may be a person's name.

use std::ops::Range;

use super::paths::{Path, Start};
use super::patterns::starts_with_any;
use super::words::{has_file_ending, is_usual_folder, listed};

/// Below these, all is the system's.
const SYSTEM_TREES: &str = "/usr/lib /usr/include /usr/bin /usr/sbin /usr/share/ /usr/local/lib \
    /usr/local/include /usr/local/cuda /opt/rocm /opt/rh/ /nix/store/ /lib/ /lib64/ /etc/ /proc/ /sys/ \
    /dev/nvidia /dev/infiniband /dev/dri/ /var/lib/apt /var/lib/dpkg /var/lib/dkms /var/lib/shim-signed/ /tmp/ray/";
/// Below these, all is an installed package's.
const PACKAGE_TREES: &str = "site-packages dist-packages";
/// Below these, all is a program's sources or what was built from them.
const SOURCE_TREES: &str = "include csrc third_party aten c10 ggml gloo cmakefiles \
    torch_extensions torch_compile_cache .triton";
/// Folders that tools make and name at random, with only their own files below.
const TEMPORARY: &str = "pip-install- pip-req-build- pip-build-env- pip-modern-metadata- \
    pip-ephem-wheel-cache- pip-wheel- pip-record- pip-unpack- builds-v tmpxft_";
/// Where a path without a root is surely one of a machine, and not of a source tree.
const STORAGE: &str = "home homes users scratch data mnt work gpfs lustre nfs projects";
const SOURCE_ROOTS: &str = "tensorflow external torch xla vllm triton deepspeed onnxruntime";

/// Where the installed package begins, if the path leads into one.
pub(super) fn package_part(text: &str, path: &Path) -> Option<Range<usize>> {
    let mut parts = path.parts.iter();
    let root = parts.find(|&part| listed(PACKAGE_TREES, &text[part.clone()]))?;
    Some(root.start..path.range.end)
}

/// Whether text with slashes is a path, and not `and/or`, a compiler's `/nologo` or a header's name.
pub(super) fn is_surely_a_path(text: &str, path: &Path) -> bool {
    let (count, whole) = (path.parts.len(), &text[path.range.clone()]);
    let mut names = path.parts.iter().map(|part| &text[part.clone()]);
    match path.start {
        Start::Root => count > 1 || text[..path.range.start].ends_with(':'),
        Start::Base | Start::Server => true,
        Start::Public => false,
        Start::Word => {
            let is_cut = text[..path.range.start].ends_with('…');
            let is_header =
                whole.ends_with(".h") || whole.ends_with(".hpp") || whole.ends_with(".cuh");
            let is_source = names.clone().take(1).any(|name| listed(SOURCE_ROOTS, name));
            let is_long =
                count > 3 && !is_header && !is_source && whole.contains(char::is_lowercase);
            count > 1 && (is_cut || whole.starts_with('~'))
                || count > 2 && !is_source && names.any(|name| listed(STORAGE, name))
                || is_long
        }
    }
}

/// The parts that are neither below a public folder nor the file's own name.
pub(super) fn open_parts<'p>(text: &str, path: &'p Path) -> &'p [Range<usize>] {
    let whole = &text[path.range.clone()];
    let is_device = whole.starts_with("/dev/") && !whole.starts_with("/dev/shm/");
    if is_device || starts_with_any(whole, SYSTEM_TREES) {
        return &[];
    }
    let (mut previous, last) = ("", path.parts.len().saturating_sub(1));
    for (index, part) in path.parts.iter().enumerate() {
        let name = &text[part.clone()];
        let is_python_library =
            previous.starts_with("lib") && name.starts_with("python") || name == "Lib";
        let is_tree = listed(PACKAGE_TREES, name)
            || listed(SOURCE_TREES, name)
            || starts_with_any(name, TEMPORARY)
            || name.starts_with("Program Files")
            || is_python_library;
        let is_file = index == last
            && (has_file_ending(name)
                || listed("bin sbin scripts", previous)
                || name == "Makefile");
        if is_tree || is_file {
            return &path.parts[..index];
        }
        previous = name;
    }
    &path.parts
}

/// Whether a folder's name may stay.
pub(super) fn is_public(name: &str) -> bool {
    let is_hash = |word: &str| word.len() >= 16 && word.bytes().all(|b| b.is_ascii_hexdigit());
    let temporary = name.trim_start_matches('.').strip_prefix("tmp");
    let is_temporary = temporary.is_some_and(|rest| {
        rest.len() == 8 && rest.contains(|c: char| c.is_ascii_digit()) && !rest.starts_with('_')
    });
    let is_variable = name.starts_with(['$', '{']) || name.ends_with('%');
    is_usual_folder(name)
        || is_variable
        || is_hash(name)
        || is_temporary
        || listed("fused_adam cpu_adam", name)
}
