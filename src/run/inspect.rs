//! Reading a native suite's code: in every run without running it, and for `--asm` by sampling.

use anyhow::{Context, Result};

use crate::inspect;
use crate::results::{self, CONTROL, CellStatus};
use crate::suite::manifest::Isa;
use crate::suite::{Kernel, Row};
use crate::worker::native::Target;

/// Gives each cell its machine code, and refuses a kernel that belies its build's claim.
pub fn read_code(targets: &[Target], rows: &[Row], document: &mut results::Suite) -> Result<()> {
    let kernels: Vec<&Kernel> = rows.iter().map(|row| &*row.kernel).collect();
    for target in targets.iter().filter(|target| target.build.name != CONTROL) {
        let name = &target.build.name;
        let readings = inspect::read(target, &kernels)
            .with_context(|| format!("cannot read the code of `{name}`"))?;
        for (row, reading) in document.rows.iter_mut().zip(readings) {
            let cell = row.builds.get_mut(name).filter(|cell| cell.status == CellStatus::Ok);
            let Some((cell, reading)) = cell.zip(reading) else { continue };
            let refusal = target.build.isa.and_then(|Isa::Baseline| reading.exceeds_baseline());
            cell.machine_code = Some(reading.machine_code);
            if let Some(reason) = refusal {
                row.refuse(name, reason);
            }
        }
    }
    Ok(())
}
