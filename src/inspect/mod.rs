//! Reads the timed binaries to explain why they differ. docs/why.md has the rules.

mod addresses;
mod explain;
mod external;
mod files;
mod flow;
mod fragment;
mod function;
mod hot;
mod image;
mod listing;
pub mod loops;
mod reach;
mod recompile;
mod source;
mod stateless;

use anyhow::Result;

pub use addresses::{AddressSamples, Location};
pub(crate) use explain::Explained;
pub(crate) use files::{Profiled, safe_name};
pub use function::DecodedFunction;

use self::image::{ElfImage, Pointer};
use self::reach::Analyser;
use crate::results::{IsaLevel, MachineCode};
use crate::suite::Kernel;
use crate::toolchain::NativeBuild;

/// The result of statically analysing one kernel.
pub struct Reading {
    pub machine_code: MachineCode,
    /// Whether its code is proved to keep nothing from one call to the next.
    pub is_stateless: bool,
    /// The instruction that needs the highest ISA level, and its function.
    highest: Option<String>,
}

/// Analyses each kernel. The entry is `None` if the build's own libraries lack that kernel.
pub fn read(target: &NativeBuild, kernels: &[&Kernel]) -> Result<Vec<Option<Reading>>> {
    let mut readings: Vec<Option<Reading>> = kernels.iter().map(|_| None).collect();
    for library in &target.built.libraries {
        let bytes = fs_err::read(&library.images[0])?;
        let image = ElfImage::parse(&bytes)?;
        let mut analyser = Analyser::new(&image, target)?;
        for (kernel, reading) in kernels.iter().zip(&mut readings) {
            if target.built.library(kernel) == Some(library) {
                *reading = (analyser.kernel(kernel)).map(|reach| Reading {
                    machine_code: reach.machine_code,
                    is_stateless: reach.is_stateless,
                    highest: reach.highest,
                });
            }
        }
    }
    Ok(readings)
}

/// The external functions in which a build's kernels may spend time.
pub(crate) fn imports(target: &NativeBuild) -> Result<Vec<String>> {
    let mut names = indexmap::IndexSet::from(external::ROUTINES.map(str::to_owned));
    for library in &target.built.libraries {
        for pointer in ElfImage::parse(&fs_err::read(&library.images[0])?)?.pointers.values() {
            if let Pointer::Import(name) = *pointer {
                names.insert(name.to_owned());
            }
        }
    }
    Ok(names.into_iter().collect())
}

impl Reading {
    /// If the kernel needs more than the baseline ISA, the reason to refuse a build that claims it.
    pub(crate) fn exceeds_baseline(&self) -> Option<String> {
        let MachineCode { isa, extensions, .. } = &self.machine_code;
        let highest = self.highest.as_ref().filter(|_| *isa > IsaLevel::Baseline)?;
        Some(format!(
            "claims the baseline ISA, but needs {isa} ({}): {highest}",
            extensions.join(", ")
        ))
    }
}
