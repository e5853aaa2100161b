//! Formats functions as listings, with labels, source lines and each instruction's samples.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use super::function::DecodedFunction;
use super::image::ElfImage;
use super::loops::AddressCounts;
use super::source::{SourceCache, SourceLine};
use crate::arch::Instruction;
use crate::results::CodeLine;

pub(crate) struct Lister<'a> {
    image: &'a ElfImage<'a>,
    function: &'a DecodedFunction,
    labels: BTreeMap<u64, String>,
    samples: &'a AddressCounts,
    /// The kernel's total number of samples.
    total: u64,
    source: &'a dyn Fn(u64) -> Option<SourceLine>,
}

impl<'a> Lister<'a> {
    pub fn new(
        image: &'a ElfImage<'a>,
        function: &'a DecodedFunction,
        (samples, total): (&'a AddressCounts, u64),
        source: &'a dyn Fn(u64) -> Option<SourceLine>,
    ) -> Self {
        let jumps = function.instructions.iter().filter(|jump| !jump.is_call());
        let targets = jumps.filter_map(Instruction::target).chain(image.hints(function).cases);
        let targets: BTreeSet<u64> = targets.filter(|at| function.range.contains(at)).collect();
        let labels = targets.into_iter().zip(1..).map(|(at, number)| (at, format!(".L{number}")));
        Self { image, function, labels: labels.collect(), samples, total, source }
    }

    pub fn line(&self, instruction: &Instruction) -> CodeLine {
        let address = instruction.address();
        CodeLine {
            label: self.labels.get(&address).cloned(),
            text: instruction.text(self.operand_name(instruction)),
            share: self
                .samples
                .get(&address)
                .map_or(0.0, |&count| count as f64 / self.total as f64),
            source: (self.source)(address).map(|line| line.to_string()),
        }
    }

    /// Writes the whole function, marking each of the `hot` addresses.
    pub fn write(
        &self,
        hot: &BTreeSet<u64>,
        texts: &mut SourceCache,
        out: &mut String,
    ) -> std::fmt::Result {
        writeln!(out, "\n{}:", self.image.function_name(self.function.range.start))?;
        let mut shown = None;
        for instruction in &self.function.instructions {
            let address = instruction.address();
            let CodeLine { label, text, share, .. } = self.line(instruction);
            if let Some(label) = label {
                writeln!(out, "{:>16}{label}:", "")?;
            }
            if let Some(line) = (self.source)(address).filter(|line| Some(line) != shown.as_ref()) {
                writeln!(out, "{:>18}; {line}  {}", "", texts.get(&line))?;
                shown = Some(line);
            }
            let share = if share > 0.0 { format!("{:.1}%", 100.0 * share) } else { String::new() };
            let mark = if hot.contains(&address) { '>' } else { ' ' };
            writeln!(out, "{share:>6} {mark} {address:>7x}  {text}")?;
        }
        Ok(())
    }

    fn operand_name(&self, instruction: &Instruction) -> Option<String> {
        let image = self.image;
        if let Some(label) = instruction.target().and_then(|target| self.labels.get(&target)) {
            return Some(label.clone());
        }
        if let Some(destination) = image.destination(instruction) {
            return image.pointer_name(destination);
        }
        let address = instruction.reference()?.address;
        let section = image.section(address)?;
        let is_slot = section.name.starts_with(".got");
        match image.pointers.get(&address).filter(|_| is_slot) {
            Some(&pointer) => Some(image.pointer_name(pointer)? + "@GOT"),
            None => image
                .address_name(address)
                .or_else(|| Some(format!("{}+{:#x}", section.name, address - section.range.start))),
        }
    }
}
