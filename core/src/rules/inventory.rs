//! What the probe may list in a report.

use super::Rules;

/// The packages and libraries of the GPU stack, from `rules/machine/`.
#[derive(Debug, Clone)]
pub struct Inventory {
    packages: Vec<String>,
    libraries: Vec<String>,
}

impl Inventory {
    /// `name` is normalised, as in `flash-attn`.
    pub fn has_package(&self, name: &str) -> bool {
        self.packages.iter().any(|own| match own.strip_suffix('*') {
            Some(start) => name.starts_with(start),
            None => name == own,
        })
    }

    /// `name` is what the linker takes after `-l`.
    pub fn has_library(&self, name: &str) -> bool {
        self.libraries.iter().any(|own| own == name)
    }
}

impl Rules {
    /// What a probe should look for.
    pub fn inventory(&self) -> Inventory {
        Inventory {
            packages: self.machine.packages.clone(),
            libraries: self.machine.libraries.clone(),
        }
    }
}
