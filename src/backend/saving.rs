//! What is known of a saved kernel without calling it.

use crate::results::{Cell, IsaLevel};

/// How a baseline build compares with the current one, judging by their files.
#[derive(Clone, Debug, PartialEq)]
pub enum BaselineMatch {
    /// It must not be called, for this reason.
    Unfit(String),
    Identical,
    /// Only the libraries differ, so the kernel's own machine code decides.
    SameIfCodeMatches,
    Different,
}

impl BaselineMatch {
    pub(crate) fn why_unfit(&self, old: &Cell, new: &Cell, host: IsaLevel) -> Option<String> {
        if let Self::Unfit(reason) = self {
            return Some(reason.clone());
        }
        let needs = old.machine_code.as_ref()?.isa;
        // Code that chooses by the CPU as it runs holds instructions that it never reaches.
        let is_as_today = new.machine_code.as_ref().is_some_and(|today| today.isa >= needs);
        (needs > host && !is_as_today).then(|| format!("it needs {needs}, and this CPU has {host}"))
    }

    /// Both cells must have been read by this version, since what a fingerprint covers can grow.
    pub(crate) fn is_unchanged(&self, old: &Cell, new: &Cell) -> bool {
        let code = old.machine_code.as_ref().zip(new.machine_code.as_ref());
        let is_same_code = code.is_some_and(|(old, new)| old.is_identical(new));
        *self == Self::Identical || (*self == Self::SameIfCodeMatches && is_same_code)
    }
}

#[cfg(test)]
mod tests {
    use super::IsaLevel::*;
    use super::*;
    use crate::results::MachineCode;

    #[test]
    fn a_kernel_above_this_cpu_is_unfit_unless_todays_is_too() {
        let cell = |isa| Cell {
            machine_code: Some(MachineCode { isa, ..MachineCode::default() }),
            ..Cell::default()
        };
        let why = |old, new, host| BaselineMatch::Different.why_unfit(&cell(old), &cell(new), host);
        assert_eq!(why(V4, V3, V3).unwrap(), "it needs x86-64-v4, and this CPU has x86-64-v3");
        assert_eq!([why(V3, Baseline, V3), why(V4, V4, V3)], [None, None]);
    }
}
