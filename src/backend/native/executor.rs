//! A compiled build as an executor, with what its files show of each kernel.

use std::rc::Rc;

use anyhow::{Context as _, Result};

use super::declarations::Declarations;
use super::worker::NativeWorker;
use crate::backend::interface::{Context, Executor};
use crate::inspect;
use crate::results::CONTROL;
use crate::suite::Kernel;
use crate::suite::manifest::Isa;
use crate::toolchain::NativeBuild;

/// Reads each kernel's offsets and machine code. Refuses one that is missing, that has another
/// signature than the manifest's, or that was not built as its build claims.
pub fn new(context: &Context, binary: &Rc<NativeBuild>) -> Result<Executor> {
    let (program, own) = (context.worker_program.to_owned(), binary.clone());
    let mut executor = Executor::new(move |launch| NativeWorker::start(&program, &own, launch));
    executor.description.compilation = binary.built.compilation.clone();
    executor.binary = Some(binary.clone());
    executor.stays_shared = !binary.can_fix_thread_locals;

    let (build, rows) = (&binary.build, &context.suite.rows);
    if build.name == CONTROL {
        return Ok(executor);
    }
    let kernels: Vec<&Kernel> = rows.iter().map(|row| &*row.kernel).collect();
    let readings = inspect::read(binary, &kernels)
        .with_context(|| format!("cannot read the code of `{}`", build.name))?;
    let declarations = Declarations::of(binary, &kernels)?;
    for (row, reading) in rows.iter().zip(readings) {
        let addresses = binary.addresses(&row.kernel);
        if addresses.is_empty() && build.libraries.is_empty() {
            let symbol = build.symbol(&row.kernel);
            let cause = format!("the kernel is missing: no function `{symbol}` is exported");
            executor.lacks(&row.name, build, cause);
            continue;
        }
        let cell = executor.cell(&row.name);
        cell.offsets = addresses.iter().map(|address| address % 64).collect();
        if let Some(warning) =
            binary.built.library(&row.kernel).and_then(|it| it.fatal_warning.as_ref())
        {
            cell.refuse(format!("it was not built as its flags ask: {warning}"));
        }
        if let Err(mismatch) = declarations.check(row, context.suite) {
            cell.refuse(format!("{mismatch:#}"));
        }
        let Some(reading) = reading else { continue };
        if let Some(reason) = build.isa.and_then(|Isa::Baseline| reading.exceeds_baseline()) {
            cell.refuse(reason);
        }
        cell.machine_code = Some(reading.machine_code);
        executor.stateless.extend(reading.is_stateless.then(|| row.name.clone()));
    }
    Ok(executor)
}
