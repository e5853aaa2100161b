//! Checks and expands a throughput gate, and resolves its settings for each row.

use anyhow::Result;
use serde_json::json;

use super::manifest::Manifest;
pub use super::manifest::gate::{Gate, Level};
use super::{Array, AxisValue, Kind, Row, Source, Value, files_below, is_python_source};
use crate::digest;
use crate::results::gate_terms::Statistic;

/// The name of the axis that a gate's levels become.
pub(crate) const LEVEL: &str = "level";
const MAX_RUNS: usize = 1000;
const MAX_CALLS: u64 = 100_000;

impl Gate {
    pub fn threshold(&self) -> f64 {
        self.threshold.unwrap_or(f64::NAN)
    }

    pub fn band(&self) -> [f64; 2] {
        let margin = self.threshold() / 10.0;
        self.band.unwrap_or([self.threshold() - margin, self.threshold() + margin])
    }

    pub fn runs(&self) -> usize {
        self.runs.unwrap_or(5)
    }

    pub fn second_runs(&self) -> usize {
        self.second_runs.unwrap_or(20)
    }

    pub fn second_passes(&self) -> usize {
        self.second_passes.unwrap_or(self.second_runs() - self.second_runs() / 10)
    }

    pub(crate) fn warmup_calls(&self) -> u64 {
        self.warmup_calls.unwrap_or(1)
    }

    pub(crate) fn collects_garbage(&self) -> bool {
        self.collect_garbage.unwrap_or(true)
    }

    /// The timed calls in one run of a row.
    pub fn calls(&self, row: &Row) -> Result<u64> {
        let of_level = self.level_of(row).and_then(|level| level.calls.as_ref());
        let Some(value) = of_level.or(row.kernel.calls.as_ref()).or(self.calls.as_ref()) else {
            return Ok(20);
        };
        let origin = row.kernel.origin.at("calls");
        let calls = u64::try_from(row.point.whole(value, &origin)?).unwrap_or(0);
        origin.require(
            (1..=MAX_CALLS).contains(&calls),
            format_args!("`{}` needs 1 to {MAX_CALLS} calls", row.name),
        )?;
        Ok(calls)
    }

    pub(crate) fn check_rows(&self, rows: &[Row]) -> Result<()> {
        rows.iter().try_for_each(|row| self.calls(row).map(drop))
    }

    pub(crate) fn statistic(&self, row: &Row) -> Statistic {
        let of_level = self.level_of(row).and_then(|level| level.statistic);
        of_level.or(self.statistic).unwrap_or(Statistic::Median)
    }

    /// The row's level, if the gate has levels.
    pub(crate) fn level_name(&self, row: &Row) -> Option<String> {
        row.point.0.get(LEVEL).filter(|_| !self.level.is_empty()).map(AxisValue::label)
    }

    /// The row's name without its level, which identifies its cell.
    pub(crate) fn cell_name(&self, row: &Row) -> String {
        let mut point = row.point.clone();
        point.0.retain(|axis, _| axis != LEVEL || self.level.is_empty());
        point.row_name(&row.kernel.name)
    }

    fn level_of(&self, row: &Row) -> Option<&Level> {
        self.level.get(&self.level_name(row)?)
    }

    fn check(&self) -> Result<()> {
        let require = |key, holds, message: &str| self.origin.at(key).require(holds, message);
        let (threshold, [low, high]) = (self.threshold(), self.band());
        let is_positive = threshold > 0.0 && threshold.is_finite();
        require("threshold", is_positive, "a gate needs a `threshold` above 0")?;
        require(
            "band",
            0.0 <= low && low <= threshold && threshold <= high && high.is_finite(),
            "the band must hold the threshold, as [clear miss below, clear pass from]",
        )?;
        let runs = format!("expected 1 to {MAX_RUNS} runs");
        require("runs", (1..=MAX_RUNS).contains(&self.runs()), &runs)?;
        require("second_runs", (1..=MAX_RUNS).contains(&self.second_runs()), &runs)?;
        let can_pass = self.second_passes() <= self.second_runs();
        require("second_passes", can_pass, "this is more than `second_runs`")?;
        let calls = format!("expected at most {MAX_CALLS} calls");
        require("warmup_calls", self.warmup_calls() <= MAX_CALLS, &calls)?;
        let names_cpu = self.machine.as_ref().is_none_or(|machine| !machine.cpu.trim().is_empty());
        require("machine", names_cpu, "its `cpu` is empty")
    }
}

/// Merges key by key. A new `threshold` drops the parent's `band`, and a new `second_runs` drops
/// its `second_passes`.
pub(crate) fn inherit(parent: Gate, child: Gate) -> Gate {
    Gate {
        threshold: child.threshold.or(parent.threshold),
        band: child.band.or(parent.band.filter(|_| child.threshold.is_none())),
        runs: child.runs.or(parent.runs),
        second_runs: child.second_runs.or(parent.second_runs),
        second_passes: (child.second_passes)
            .or(parent.second_passes.filter(|_| child.second_runs.is_none())),
        warmup_calls: child.warmup_calls.or(parent.warmup_calls),
        calls: child.calls.or(parent.calls),
        statistic: child.statistic.or(parent.statistic),
        level: parent.level.into_iter().chain(child.level).collect(),
        check: child.check.or(parent.check),
        collect_garbage: child.collect_garbage.or(parent.collect_garbage),
        machine: child.machine.or(parent.machine),
        unit: child.unit.or(parent.unit),
        caveat: child.caveat.or(parent.caveat),
        origin: child.origin,
    }
}

/// Checks the gate's keys, and makes its levels an axis of every kernel.
pub(crate) fn expand(manifest: &mut Manifest) -> Result<()> {
    let Some(gate) = &manifest.gate else {
        for kernel in &manifest.kernel {
            kernel.origin.at("calls").require(kernel.calls.is_none(), "this needs a [gate]")?;
        }
        return manifest.build.iter().try_for_each(|build| {
            build.origin.at("runtime").require(build.runtime.is_empty(), "this needs a [gate]")
        });
    };
    gate.check()?;
    let kind = manifest.kind();
    gate.origin.require(
        matches!(kind, Kind::Native | Kind::Python) && manifest.matrix.is_none(),
        "a gate is for native or Python kernels, not for commands or a matrix",
    )?;
    gate.origin.at("check").require(
        gate.check.is_none() || kind == Kind::Python,
        "`check` names a Python function; a native kernel is checked by its answer",
    )?;
    for kernel in &manifest.kernel {
        kernel.origin.require(
            (kernel.items.is_some() || kernel.bytes.is_some())
                && kernel.items.is_some() == manifest.kernel[0].items.is_some(),
            "under a gate, all kernels give `items`, or all give `bytes`",
        )?;
    }
    if !gate.level.is_empty() {
        let names = gate.level.keys().map(|name| AxisValue::Plain(Value::Text(name.clone())));
        let earlier = manifest.axes.insert(LEVEL.to_owned(), names.collect());
        let origin = manifest.origin.at("axes").at(LEVEL);
        origin.require(earlier.is_none(), "the gate's levels take this name")?;
        for kernel in &mut manifest.kernel {
            kernel.axes.retain(|axis| axis != LEVEL);
            kernel.axes.push(LEVEL.to_owned());
        }
    }
    Ok(())
}

/// The number of cells in the whole gate, whatever is selected, and a digest of their work.
pub(crate) fn workloads(manifest: &Manifest, gate: &Gate, seed: u64) -> Result<(usize, String)> {
    let (rows, arrays) = super::row::sweep(manifest)?;
    let mut parts = vec![json!([gate.check, (!arrays.is_empty()).then_some(seed)])];
    if manifest.kind() == Kind::Python && gate.collects_garbage() {
        parts.push(json!("collect_garbage"));
    }
    for kernel in manifest.kernel.iter().filter(|kernel| kernel.is_python()) {
        for path in kernel.source.iter().chain(&kernel.sources) {
            let files = files_below(path, is_python_source);
            let digests = files.map(|file| digest::of_file(&file?));
            parts.push(json!([kernel.name, digests.collect::<Result<Vec<_>>>()?]));
        }
    }
    parts.extend(arrays.iter().map(describe_array).collect::<Result<Vec<_>>>()?);
    for row in &rows {
        let kernel = &row.kernel;
        let arguments: Vec<String> =
            row.arguments.iter().map(|argument| format!("{argument:?}")).collect();
        parts.push(json!([
            [json!(row.name), json!(row.point.0), json!(arguments), json!([row.items, row.bytes])],
            [json!(gate.calls(row)?), json!(gate.statistic(row))],
            [json!(kernel.symbol), json!(kernel.entry), json!(kernel.hooks())],
            [json!(row.expect), json!([kernel.tolerance, kernel.abs_tolerance])],
            kernel.unchecked,
        ]));
    }
    Ok((rows.len() / gate.level.len().max(1), digest::of_bytes(serde_json::to_vec(&parts)?)))
}

/// Describes an array without paths, so that the digest is the same in every checkout.
fn describe_array(array: &Array) -> Result<serde_json::Value> {
    let source = match &array.source {
        Source::File(path) => digest::of_file(path)?,
        other => format!("{other:?}"),
    };
    Ok(json!([array.stream, array.element, array.len, array.sets, source]))
}
