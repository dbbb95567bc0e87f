//! Values that rules name but cannot work out in three words. `docs/computed-values.md` lists them.

mod driver;
mod flash_attn;
mod gpu;
mod memory;
mod toolkit;
mod torch;

use crate::model::value::{Kind, Version};
use crate::rules::{Rules, Values};

/// The tables, and the values of the machine and the match that a function may read.
#[derive(Clone, Copy)]
pub(crate) struct Environment<'a> {
    rules: &'a Rules,
    values: &'a dyn Values,
    /// Stands in for the value `cuda_major`.
    cuda_major: Option<&'a str>,
}

impl<'a> Environment<'a> {
    pub fn new(rules: &'a Rules, values: &'a dyn Values) -> Self {
        Self {
            rules,
            values,
            cuda_major: None,
        }
    }

    fn get(&self, name: &str) -> Option<String> {
        let replaced = self.cuda_major.filter(|_| name == "cuda_major");
        replaced
            .map(str::to_owned)
            .or_else(|| self.values.get(name))
    }
}

/// Its result enters commands unquoted, so it is built from tables and parsed numbers only.
type Function = fn(&Environment) -> Option<String>;

pub(crate) fn function(name: &str) -> Option<Function> {
    match name.split_once('.')?.0 {
        "gpu" | "arch" => gpu::function(name),
        "toolkit" | "gcc" | "fit" => toolkit::function(name),
        "torch" | "triton" | "wheel" => torch::function(name),
        "driver" | "driver_cuda" | "torch_cuda" => driver::function(name),
        "flash_attn" => flash_attn::function(name),
        "ram" | "oom" => memory::function(name),
        _ => None,
    }
}

fn version(env: &Environment, name: &str) -> Option<Version> {
    parsed(env, name, Kind::Version)
}

/// A value as a number, however a sign's group spelled it.
fn parsed(env: &Environment, name: &str, kind: Kind) -> Option<Version> {
    Version::parse(&kind.normalise(&env.get(name)?)?)
}

fn major(env: &Environment, name: &str) -> Option<String> {
    text(version(env, name)?.major())
}

fn is(env: &Environment, name: &str, value: &str) -> bool {
    env.get(name).is_some_and(|found| found == value)
}

fn on_windows(env: &Environment) -> bool {
    is(env, "os", "windows")
}

fn text(value: impl ToString) -> Option<String> {
    Some(value.to_string())
}
