//! Reading the binaries that are timed, to say why they differ. docs/why.md has the rules.

#![allow(dead_code)]

mod function;
mod image;
mod part;
mod reach;

use anyhow::Result;

use self::image::Image;
use self::reach::Survey;
use crate::results::{IsaLevel, MachineCode};
use crate::suite::Kernel;
use crate::worker::native::Target;

/// A kernel as it reads without being run.
pub struct Reading {
    pub machine_code: MachineCode,
    /// The instruction that needs the highest level, and where it is.
    highest: Option<String>,
}

/// Reads each of `kernels` that the build's own libraries hold.
pub fn read(target: &Target, kernels: &[&Kernel]) -> Result<Vec<Option<Reading>>> {
    let mut readings: Vec<Option<Reading>> = kernels.iter().map(|_| None).collect();
    for library in &target.built.libraries {
        let bytes = fs_err::read(&library.images[0])?;
        let image = Image::parse(&bytes)?;
        let mut survey = Survey::new(&image, target)?;
        for (kernel, reading) in kernels.iter().zip(&mut readings) {
            if target.built.library(kernel) == Some(library) {
                *reading = (survey.kernel(kernel)).map(|reach| Reading {
                    machine_code: reach.machine_code,
                    highest: reach.highest,
                });
            }
        }
    }
    Ok(readings)
}

impl Reading {
    /// The refusal for a build that claims baseline, if this kernel belies that.
    pub fn exceeds_baseline(&self) -> Option<String> {
        let MachineCode { isa, extensions, .. } = &self.machine_code;
        let highest = self.highest.as_ref().filter(|_| *isa > IsaLevel::Baseline)?;
        Some(format!(
            "claims the baseline ISA, but needs {isa} ({}): {highest}",
            extensions.join(", ")
        ))
    }
}
