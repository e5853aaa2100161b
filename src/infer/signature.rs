//! Writes the manifest entries for one function: its kernel, and the data that the kernel names.

use anyhow::{Context, Result, bail, ensure};
use toml::{Table, Value};

use super::describe::Offered;
use super::entries::{AXIS, Entries, entry, toml_number};
use super::hints::{Given, TrackedHints};
use super::shape::{self, Extent, Role};
use super::sizes::Sizes;
use super::text::SourceText;
use super::values::{Spread, Usage};
use super::wrap::optional_integer;
use crate::debuginfo::Type;
use crate::inputs::{Number, Scalar};
use crate::suite::manifest::Manifest;

/// Reordering a sum of `f32` changes it by up to about this share for each term.
const ROUNDING: f64 = 5e-9;

/// One element of `args`, and the same in words.
type Argument = ((String, Value), String);

struct Writer<'a> {
    entries: &'a mut Entries,
    manifest: &'a Manifest,
    kernel: &'a str,
    versions: &'a [&'a Offered],
    sizes: &'a Sizes,
    /// The arrays so far, by their names in the manifest.
    arrays: Vec<(String, Extent)>,
    /// What the first array holds, if there is one. Scalars are chosen to suit it.
    first_spread: Option<Spread>,
    constants: usize,
    /// Set once some data has been given sets.
    sets: Option<Value>,
}

/// Adds the kernel `name`, and sums it up in one line. `versions` has its function in each build.
pub(super) fn add(
    entries: &mut Entries,
    name: &str,
    versions: &[&Offered],
    manifest: &Manifest,
    hints: &TrackedHints,
) -> Result<String> {
    // A version with pointers shows where the lengths go, which one with slices does not.
    let lead = versions
        .iter()
        .rev()
        .max_by_key(|it| it.function.parameters.len())
        .context("no build has it")?;
    let is_supplied = |name: &str| {
        manifest.data.contains_key(name) || matches!(hints.argument(name), Some(Given::File(_)))
    };
    let roles = shape::roles(lead, hints, &is_supplied)?;
    let sizes = Sizes::choose((lead, &roles), versions, manifest, hints)?;
    let texts: Vec<&SourceText> = versions.iter().map(|it| &it.text).collect();
    let parameters = || lead.function.parameters.iter().zip(&roles);
    let first_spread = parameters().find_map(|(parameter, role)| match *role {
        Role::Array { kind, element, .. } => {
            Some(Usage { name: &parameter.name, kind, element, texts: &texts }.for_array())
        }
        _ => None,
    });
    let mut writer = Writer {
        entries,
        manifest,
        kernel: name,
        versions,
        sizes: &sizes,
        arrays: Vec::new(),
        first_spread,
        constants: 0,
        sets: None,
    };
    let knows_its_end = roles.iter().any(|role| matches!(role, Role::Length(_) | Role::End))
        || parameters().any(|(it, _)| matches!(it.kind, Type::Slice { .. }));

    let (mut args, mut shown) = (Vec::new(), Vec::new());
    for (position, (parameter, role)) in parameters().enumerate() {
        let given = hints.argument(&parameter.name);
        let unnamed = format!("arg{}", position + 1);
        let name = if parameter.name.is_empty() { &unnamed } else { &parameter.name };
        let usage = |kind, element| Usage { name, kind, element, texts: &texts };
        let (arg, words) = match *role {
            Role::Array { kind, element, extent, .. } => {
                writer.array(usage(kind, element), extent, given, knows_its_end)?
            }
            Role::Scalar(scalar) => writer.scalar(usage(&parameter.kind, scalar), given)?,
            Role::End => {
                let (array, _) = writer.arrays.last().context("an end follows its array")?;
                (entry("end", array.clone()), " = its end".to_owned())
            }
            Role::Length(scalar) => {
                let count = writer.entries.quantity(&sizes, "n", |count| count);
                (
                    entry(&scalar.to_string(), count.clone()),
                    format!(" = {}", writer.entries.shown(&count)),
                )
            }
        };
        args.push(arg);
        shown.push(format!("{name}{words}"));
    }
    writer.name_lengths(&mut args, &roles);

    let returns = returns(lead, args.iter().any(|(key, _)| key == "inout"))?;
    let mut kernel = Table::new();
    kernel.extend((sizes.lens.len() > 1).then(|| entry("axes", vec![AXIS])));
    kernel.extend([entry(
        "args",
        Vec::from_iter(args.into_iter().map(|arg| Table::from_iter([arg]))),
    )]);
    kernel.extend(returns.map(|kind| entry("returns", kind.to_string())));
    kernel.extend(tolerance(&roles, returns, &sizes).map(|it| entry("scaled_tolerance", it)));
    kernel.extend([entry("strict", true), entry("long_runs", true)]);

    let mut summary = format!("({})", shown.join(", "));
    summary.extend(returns.map(|kind| format!(" -> {kind}")));
    summary.extend(writer.sets.map(|sets| format!("; {} sets", entries.shown(&sets))));
    entries.kernels.insert(name.to_owned(), kernel);
    Ok(summary)
}

impl Writer<'_> {
    fn array(
        &mut self,
        usage: Usage,
        extent: Extent,
        given: Option<&Given>,
        knows_its_end: bool,
    ) -> Result<Argument> {
        let is_const = |version: &&Offered| {
            nth_array(version, self.arrays.len()).and_then(shape::pointee).is_none_or(|(_, it)| it)
        };
        let access = if self.versions.iter().all(is_const) { "in" } else { "inout" };
        let (name, contents) = match (given, self.sizes.supplied.get(usage.name)) {
            (Some(Given::File(path)), Some(len)) => {
                let mut keys = Table::from_iter([entry("file", path.display().to_string())]);
                keys.extend(
                    (*usage.kind == Type::Char && !knows_its_end)
                        .then(|| entry("terminated", true)),
                );
                (
                    self.add_data(&usage, keys),
                    format!("[{len}] from {}", path.file_name().unwrap_or_default().display()),
                )
            }
            (_, Some(len)) => (usage.name.to_owned(), format!("[{len}] as declared")),
            _ => {
                let spread = match given {
                    Some(Given::Number(number)) => {
                        let whole = number.whole().with_context(|| {
                            format!(
                                "`{}` is an array; give it a whole number, LOW..HIGH or @FILE",
                                usage.name
                            )
                        })?;
                        Spread::Range(whole, whole)
                    }
                    Some(&Given::Range(low, high)) => Spread::Range(low, high),
                    _ => usage.for_array(),
                };
                let len = self.entries.quantity(self.sizes, "n", |count| extent.len(count));
                let (name, contents) = self.add_filled(&usage, len.clone(), spread)?;
                (name, format!("[{}] {contents}", self.entries.shown(&len)))
            }
        };
        self.arrays.push((name.clone(), extent));
        Ok((entry(access, name), format!(": {access} {}{contents}", usage.element)))
    }

    /// A constant, unless it is given a range or the function has no long array to vary.
    fn scalar(&mut self, usage: Usage, given: Option<&Given>) -> Result<Argument> {
        let Usage { name, element, .. } = usage;
        let is_recursive = self.versions.iter().any(|it| it.text.is_recursive(&it.function.name));
        let number = match given {
            Some(Given::File(_)) => {
                bail!("`{name}` is {element}, and only an array can come from a file")
            }
            Some(&Given::Range(low, high)) => {
                return self.scalar_in(Spread::Range(low, high), &usage);
            }
            Some(&Given::Number(number)) => number,
            None => match self.first_spread {
                Some(data) if !self.sizes.has_only_single_values() => {
                    usage.for_constant(data, self.constants)
                }
                _ => return self.scalar_in(usage.for_varying_scalar(is_recursive), &usage),
            },
        };
        ensure!(
            element.encode(number).is_some(),
            "`{name}` is {element}, which cannot hold {number}"
        );
        self.constants += 1;
        Ok((entry(&element.to_string(), toml_number(number)?), format!(" = {number}")))
    }

    fn scalar_in(&mut self, spread: Spread, usage: &Usage) -> Result<Argument> {
        let (name, contents) = self.add_filled(usage, 1.into(), spread)?;
        Ok((entry("value", name), format!(": {} {contents}", usage.element)))
    }

    /// Adds generated data. Gives its name, and its contents in words.
    fn add_filled(
        &mut self,
        usage: &Usage,
        len: Value,
        spread: Spread,
    ) -> Result<(String, String)> {
        let (sizes, mut keys) = (self.sizes, Table::from_iter([entry("len", len)]));
        let bounds = match spread {
            Spread::Fill(_) => None,
            Spread::Range(low, high) => {
                Some((toml_number(Number::Int(low))?, toml_number(Number::Int(high))?))
            }
            Spread::Indices => {
                let most = *usage.element.whole_range().end() as usize;
                Some((
                    0.into(),
                    self.entries
                        .quantity(sizes, "last", |count| (sizes.shortest(count) - 1).min(most)),
                ))
            }
        };
        let contents = match (&bounds, spread) {
            (Some((low, high)), _) => format!("{low}..{}", self.entries.shown(high)),
            (_, Spread::Fill("signed")) => "±0.5..2".to_owned(),
            (_, Spread::Fill("positive")) => "0.5..2".to_owned(),
            _ => "of any value".to_owned(),
        };
        keys.extend([entry("fill", if let Spread::Fill(fill) = spread { fill } else { "int" })]);
        keys.extend(
            bounds.into_iter().flat_map(|(low, high)| [entry("min", low), entry("max", high)]),
        );
        let sets = self.entries.quantity(sizes, "sets", |count| sizes.sets(count));
        if sets != 1.into() {
            keys.extend([entry("sets", self.sets.insert(sets).clone())]);
        }
        Ok((self.add_data(usage, keys), contents))
    }

    fn add_data(&mut self, usage: &Usage, keys: Table) -> String {
        let data = [entry("type", usage.element.to_string())].into_iter().chain(keys).collect();
        self.entries.add_array((self.kernel, usage.name), data, |name| {
            self.manifest.data.contains_key(name)
        })
    }

    /// Writes a length as `{ len = ARRAY }` where it is one. A version with slices needs each array's
    /// length, and any that no parameter holds go last, where the other versions ignore them.
    fn name_lengths(&self, args: &mut Vec<(String, Value)>, roles: &[Role]) {
        let mut passed = Vec::new();
        let is_given = self.sizes.supplied.values().any(|len| !self.sizes.counts.contains(len));
        let plain = self.arrays.iter().find(|(_, extent)| *extent == Extent::Times(1) && !is_given);
        for (arg, role) in args.iter_mut().zip(roles) {
            if let (Role::Length(_), Some((name, extent))) = (role, plain) {
                *arg = entry("len", name.clone());
                passed.push((*extent, None));
            }
        }
        for (position, (name, extent)) in self.arrays.iter().enumerate() {
            let is_slice =
                |it: &&Offered| matches!(nth_array(it, position), Some(Type::Slice { .. }));
            // An array from a file has a length of its own.
            let kind = (*extent, (!self.sizes.supplied.is_empty()).then_some(name));
            if self.versions.iter().any(is_slice) && !passed.contains(&kind) {
                args.push(entry("len", name.clone()));
                passed.push(kind);
            }
        }
    }
}

/// The type of the parameter that takes a version's array at this position.
fn nth_array(Offered { function, .. }: &Offered, position: usize) -> Option<&Type> {
    let arrays = (0..function.parameters.len()).filter(|&at| !shape::is_end(function, at));
    arrays
        .map(|at| &function.parameters[at].kind)
        .filter(|kind| shape::pointee(kind).is_some())
        .nth(position)
}

fn returns(lead: &Offered, has_output: bool) -> Result<Option<Scalar>> {
    Ok(match &lead.function.returns {
        kind if kind.scalar().is_some() => kind.scalar(),
        kind if optional_integer(kind) => Some(Scalar::I64),
        Type::Void | Type::Pointer { .. } if has_output => None,
        Type::Void => bail!(
            "it returns nothing and writes to no argument, so there is no answer to check; if it works on global arrays, write a manifest that names its `reset` and `checksum`"
        ),
        kind => bail!(
            "it returns {kind}, which cannot be compared; write a function that calls it and returns a number"
        ),
    })
}

/// If the answer has floats, enough for the rounding of a reordered sum, and less than the share of
/// any one of its terms.
fn tolerance(roles: &[Role], returns: Option<Scalar>, sizes: &Sizes) -> Option<f64> {
    let written = roles.iter().filter_map(|role| match role {
        Role::Array { element, is_const: false, .. } => Some(*element),
        _ => None,
    });
    let least_precise =
        written.chain(returns).filter(|kind| kind.is_float()).min_by_key(|kind| kind.size())?;
    let terms = sizes.counts.iter().map(|&count| sizes.longest(count)).max()?;
    let for_f32 = (ROUNDING * terms as f64).clamp(2e-5, 1e-2);
    format!("{:.0e}", if least_precise == Scalar::F32 { for_f32 } else { for_f32 * 1e-7 })
        .parse()
        .ok()
}
