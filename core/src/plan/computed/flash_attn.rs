//! `flash_attn.*`: the prebuilt wheel for this PyTorch and Python.

use super::Environment;
use super::{Function, gpu, is, text, torch, version};
use crate::model::value::Version;
use crate::rules::tables::{FlashAttn, Span};

pub(super) fn function(name: &str) -> Option<Function> {
    Some(match name {
        "flash_attn.version" => |env| text(&release(env)?.version),
        "flash_attn.published" => |env| text(release(env)?.torch.is_some()),
        "flash_attn.wheel" => wheel,
        _ => return None,
    })
}

fn release<'a>(env: &Environment<'a>) -> Option<&'a FlashAttn> {
    let lacks_kernels = gpu::row(env).is_some_and(|gpu| gpu.flash_attn_arch.is_none());
    let is_linux_x86 = is(env, "os", "linux") && is(env, "cpu_arch", "x86_64");
    if lacks_kernels || gpu::is_beyond_table(env) || !is_linux_x86 || !torch::is_official(env) {
        return None;
    }
    let names = ["torch", "torch_cuda", "python"].map(|name| version(env, name));
    let [Some(torch), Some(cuda), Some(python)] = names else {
        return None;
    };
    let holds = |span: &Option<Span>, version: &Version| {
        version.0.len() > 1 && span.as_ref().is_none_or(|span| span.holds(version))
    };
    env.rules.tables.flash_attn.iter().find(|row| {
        row.cuda == cuda.cut(1) && holds(&row.torch, &torch) && holds(&row.python, &python)
    })
}

fn wheel(env: &Environment) -> Option<String> {
    let FlashAttn {
        version: release,
        cuda,
        ..
    } = release(env)?;
    let (torch, python) = (
        version(env, "torch")?.cut(2),
        version(env, "python")?.packed(),
    );
    let abi = if torch::has_cxx11_abi(env)? {
        "TRUE"
    } else {
        "FALSE"
    };
    Some(format!(
        "flash_attn-{release}+cu{cuda}torch{torch}cxx11abi{abi}-cp{python}-cp{python}-linux_x86_64.whl"
    ))
}
