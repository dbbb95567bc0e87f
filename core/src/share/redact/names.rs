//! User names and host names, known by the places where tools print them.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{Private, Span, captured, regex};

/// `<name>` stands for the group that captures the name.
const USERS: &[&str] = &[
    r"(?i:/(?:\w*home\w*|users|u|scratch\d*|media|userdata))/(?:[a-z]/|\d+/)?<name>",
    r#"(?i:\b(?:Users|Documents and Settings))\\+([^\\/:*?"<>|\n']{1,40})\\"#,
    r"(?i:\bUsers)\\+<name>",
    r"(?:[A-Za-z]:|/c)/Users/([\w\x80-\xff.-]+(?: [\w\x80-\xff.-]+){1,2})/",
    r"(?:torchinductor_|pytest-of-|/tmp/triton_cache_)<name>",
    r#"(?:\b(?:USER|LOGNAME|USERNAME|SLURM_JOB_USER|SUDO_USER)['"]?(?:=|: )|\A(?:user|username): |logged in as: )['"]?<name>"#,
    r"<name>@[\w.-]+(?::[~/]| [^\s\]]+\][$#]| ~| \S+ %| MINGW)",
    r"\b(?:ssh|scp) +(?:-\w +\S+ +)*<name>@",
];

const HOSTS: &[&str] = &[
    // Shell prompts and ssh
    r"\w@<name>(?::[~/]| [^\s\]]+\][$#]| ~| \S+ %| MINGW)",
    r"\b(?:ssh|scp) +(?:-\w +\S+ +)*[\w.-]+@<name>",
    r"(?:connect to host|resolve hostname|resolve host:) <name>",
    // NCCL, Open MPI and UCX
    r"<name>:\d+:\d+ (?:\[\d+\]|NCCL)",
    r"\[<name>: ?\d{3,}(?: *:\d+: *\d+)?\]",
    r"(?:\bpeer|\bPid +\d+ on) +<name>(?:<\d+>| device)",
    // torchrun, c10d, and settings
    r#"(?i)(?:(?:^|[^\w ]| {2}|_|: |local )host|hostname|nodename|nodelist|master[_-]addr|main_process_ip|rdzv[_-]endpoint|computername)['"]?[ \t]*[:=][ \t]*['"]?<name>"#,
    r"--(?:master[_-]addr|rdzv[_-]endpoint|host|main_process_ip|nodelist) +<name>",
    r#"(?:connect to|addresses of|listen on) \(['"]?<name>['"]?, \d+\)"#,
    r"\[<name>\]:\d{2,5}\b",
    r"The node '<name>_\d+_\d+'",
    // Slurm, the kernel's log and uname
    r"\bON <name> (?:CANCELLED|FAILED)",
    r"srun: (?:error: )?<name>: tasks? \d",
    r"slurmstepd-<name>:",
    r"<name>(?: pid \d+)?: Test (?:NCCL|CUDA) failure",
    r"\d\d:\d\d:\d\d\S* <name> (?:kernel|[\w-]+\[\d+\]):",
    r"\bLinux <name> \d+\.\d+\.\d+",
    r"(?i)\b(?:on|node|host|server|machine):? ((?:node|gpu|compute|worker|login|dgx|cn|nid)[\w.-]*\d[\w-]*)",
    r"\b(?i:on (?:node|host)) ([A-Za-z][\w.-]*\d[\w-]*)",
    // Names that say what they are
    r"\b(ip(?:-\d{1,3}){4}(?:\.[\w.-]+)?|(?:DESKTOP|LAPTOP)-[A-Z0-9]{7,8})\b",
    r"\b(?:https?|tcp|grpc|ssh|ftp|redis|ray|wss?|socks5h?)://(?:[^\s/@]+@)?<name>",
    r"\b((?:[A-Za-z0-9-]+\.){2,}(?:com|org|edu|gov|corp|lan|cn|de|uk|fr|jp|kr|ch|ca))(?:[^\w.(]|\.?$|\. )",
    r"\b([A-Za-z0-9.]*[0-9-][A-Za-z0-9.-]*\.(?:internal|local|localdomain|lan|corp|cluster|net))\b",
];

/// Names that identify nobody, and words that stand where a name could.
const NOT_NAMES: &str = "root user users username localhost localdomain host hostname none null true false \
    unknown str int shared public default local all bin lib include src tmp cache conda envs venv \
    miniconda3 anaconda3 miniforge3 cuda cpu rank error warning info main redacted email";

/// Words of the GPU stack. An account or machine may be called so, but elsewhere they mean themselves.
const VOCABULARY: &str = "nvidia torch pytorch triton python python3 ubuntu debian centos linux windows docker conda \
    deepspeed vllm ollama llama flash apex xformers tensorflow jax nccl nvcc ninja cmake clang gcc build \
    master worker server client node gpu device driver kernel memory compute cluster admin runner test \
    train model models data datasets project projects work workspace scratch home share system slurm \
    jetson tesla ampere hopper volta turing pascal blackwell ada dev app opt usr env pip ray run var";

/// The names of public sites, before their last dot.
const PUBLIC_SITES: &str = "github githubusercontent gitlab pytorch nvidia huggingface hf python pypi pythonhosted \
    pypa anaconda conda conda-forge readthedocs microsoft visualstudio aka google googleapis tensorflow numpy \
    scipy deepspeed vllm ray wandb docker ubuntu debian gnu llvm cmake apache astral stackoverflow example \
    open-mpi schedmd amd rocm intel kernel onnxruntime cupy lightning triton-lang arxiv nvcr unsloth apptainer redhat centos";

const SOURCE_FILES: &str = "py pyx c cc cpp cxx cu cuh h hpp rs go js sh log txt so";

fn compile(patterns: &[&str], name: &str) -> Vec<Regex> {
    patterns
        .iter()
        .map(|pattern| regex(&pattern.replace("<name>", name)))
        .collect()
}

static USER_PATTERNS: LazyLock<Vec<Regex>> =
    LazyLock::new(|| compile(USERS, r"([\w\x80-\xff](?:[\w\x80-\xff.@-]*[\w\x80-\xff])?)"));
static HOST_PATTERNS: LazyLock<Vec<Regex>> =
    LazyLock::new(|| compile(HOSTS, r"([A-Za-z0-9](?:[\w.-]*[A-Za-z0-9])?)"));
static GPU_MODEL: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"(?i)\A(?:[abhlptv]\d{1,4}[gs]?|(?:rtx|gtx|g[bh]|sm_?|cu|cuda|py)\d+)\z")
});

fn listed(list: &str, word: &str) -> bool {
    list.split(' ')
        .any(|entry| entry.eq_ignore_ascii_case(word))
}

/// Placeholders are among these, so that redacting twice changes nothing.
fn is_name(name: &str) -> bool {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    !listed(NOT_NAMES, name) && !["USER", "HOST", "rank", "Rank"].contains(&stem)
}

pub(super) fn find_users(text: &str, spans: &mut Vec<Span>) {
    for pattern in USER_PATTERNS.iter() {
        let found = captured(pattern, text)
            .filter(|(range, name)| is_name(name) && !in_public_address(text, range.start));
        spans.extend(found.map(|(range, _)| (range, Private::User)));
    }
}

pub(super) fn find_hosts(text: &str, spans: &mut Vec<Span>) {
    for pattern in HOST_PATTERNS.iter() {
        for (range, name) in captured(pattern, text) {
            let code = name.starts_with("self.")
                || name.starts_with("args.")
                || name.starts_with("os.")
                || text[range.end..].starts_with('(');
            let file = name
                .rsplit_once('.')
                .is_some_and(|(_, ending)| listed(SOURCE_FILES, ending));
            let lettered = name.contains(|c: char| c.is_ascii_alphabetic());
            if lettered && is_name(name) && !code && !file && !is_public(name) {
                spans.push((range, Private::Host));
            }
        }
    }
}

fn is_public(host: &str) -> bool {
    host.rsplit('.')
        .nth(1)
        .is_some_and(|site| listed(PUBLIC_SITES, site) || site == "localhost")
}

/// In `https://pip.pypa.io/users/guide`, `guide` is nobody.
fn in_public_address(text: &str, at: usize) -> bool {
    let word = text[..at]
        .rsplit(char::is_whitespace)
        .next()
        .unwrap_or_default();
    let host = word
        .split_once("://")
        .and_then(|(_, rest)| rest.split('/').next());
    host.is_some_and(is_public)
}

pub(super) fn is_numbered(name: &str) -> bool {
    name.contains(|c: char| c.is_ascii_digit()) && name.contains(|c: char| c.is_ascii_alphabetic())
}

/// Whether a known name, met again at `range`, means the user or host and not a word.
pub(super) fn means_the_name(text: &str, range: Range<usize>) -> bool {
    let name = &text[range.clone()];
    let before = text[..range.start].chars().next_back().unwrap_or(' ');
    let after = text[range.end..].chars().next().unwrap_or(' ');
    if before.is_ascii_alphanumeric() || after.is_ascii_alphanumeric() {
        return false;
    }
    if listed(VOCABULARY, name)
        || GPU_MODEL.is_match(name.as_bytes())
        || crate::model::value::decimal(name).is_some()
    {
        return false;
    }
    // A short name such as `max` is also a word, so it counts only as a part of a path or a login.
    let distinctive = name.len() >= 5 || is_numbered(name) || !name.is_ascii();
    distinctive
        || after == '@'
        || "/\\~@".contains(before) && !"_.".contains(after)
        || "_-".contains(before) && "/\\".contains(after)
}
