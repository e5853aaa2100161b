//! Resolves each kernel entry to a row for every point of its sweep.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::manifest::{Arg, Manifest};
use super::sweep::{self, MAX_ROWS};
use super::{Array, Kernel, Origin, Point, Value, unknown};
use crate::inputs::Scalar;

const MAX_ARGUMENTS: usize = 22;

#[derive(Clone, Debug, Default)]
pub struct Row {
    pub name: String,
    pub kernel: Arc<Kernel>,
    pub point: Point,
    pub arguments: Vec<Argument>,
    /// The bits of the value that the kernel must return.
    pub expect: Option<u64>,
    pub items: Option<f64>,
    pub bytes: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Argument {
    /// An index into the suite's arrays.
    Array(usize, Access),
    /// The address just past that array.
    End(usize),
    /// The first element of that array's current set.
    Value(usize),
    Scalar(Scalar, u64),
    Length(usize),
    State,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Access {
    In,
    Out,
    Inout,
    Scratch,
}

impl Access {
    /// Whether the array holds its declared contents on entry. An `out` array holds poison.
    pub fn has_contents(self) -> bool {
        self != Self::Out
    }
}

impl Row {
    /// The name of the row that this one is read against.
    pub fn against(&self) -> Option<String> {
        self.kernel.against.as_ref().map(|other| self.point.row_name(other))
    }

    /// A name that it shares with the rows that are read against the same one, and with that one.
    pub(crate) fn family(&self) -> String {
        self.against().unwrap_or_else(|| self.name.clone())
    }

    /// The number of input sets that the row's calls use in turn.
    pub fn sets(&self, arrays: &[Array]) -> usize {
        let read = self.arrays().filter(|(_, access)| matches!(access, Access::In | Access::Inout));
        read.map(|(array, _)| arrays[array].sets).max().unwrap_or(1)
    }

    /// The distinct arrays that are passed to the kernel.
    pub fn arrays(&self) -> impl Iterator<Item = (usize, Access)> {
        let arguments = self.arguments.iter().enumerate();
        arguments.filter_map(|(position, argument)| match *argument {
            Argument::Array(array, access) if !self.arguments[..position].contains(argument) => {
                Some((array, access))
            }
            Argument::Value(array) if !self.arguments[..position].contains(argument) => {
                Some((array, Access::In))
            }
            _ => None,
        })
    }
}

/// Every row of a suite, and the distinct arrays that they use.
pub(crate) fn sweep(manifest: &Manifest) -> Result<(Vec<Row>, Vec<Array>)> {
    sweep::check_axes(&manifest.axes, &manifest.origin)?;
    let mut arrays = ArrayTable { manifest, all: Vec::new(), by_name: HashMap::new() };
    let mut rows = Vec::new();
    for kernel in manifest.kernel.iter().cloned().map(Arc::new) {
        for point in sweep::points(&kernel, &manifest.axes)? {
            rows.push(row(&kernel, point, &mut arrays)?);
        }
        kernel.origin.require(
            rows.len() <= MAX_ROWS,
            format_args!("the suite is over the limit of {MAX_ROWS} rows"),
        )?;
    }
    Ok((rows, arrays.all))
}

fn row(kernel: &Arc<Kernel>, point: Point, arrays: &mut ArrayTable) -> Result<Row> {
    let origin = &kernel.origin;
    let args = origin.at("args");
    args.require(
        kernel.args.len() <= MAX_ARGUMENTS,
        format_args!("a kernel may have at most {MAX_ARGUMENTS} arguments"),
    )?;
    let arguments = (kernel.args.iter().enumerate())
        .map(|(position, arg)| argument(arg, &point, &args.at(position), arrays))
        .collect::<Result<_>>()?;
    let expect = match (&kernel.expect, kernel.returns) {
        (Some(value), Some(returns)) => Some(encode(returns, value, &point, &origin.at("expect"))?),
        (Some(_), None) => {
            return Err(origin
                .at("expect")
                .error("`expect` needs `returns`, the type of the value"));
        }
        (None, _) => None,
    };
    let amount = |key, value: &Option<Value>| -> Result<Option<f64>> {
        let Some(value) = value else { return Ok(None) };
        let amount = point.number(value, &origin.at(key))?.as_f64();
        origin.at(key).require(amount > 0.0 && amount.is_finite(), "expected a number above 0")?;
        Ok(Some(amount))
    };
    let (items, bytes) = (amount("items", &kernel.items)?, amount("bytes", &kernel.bytes)?);
    let row = Row {
        name: point.row_name(&kernel.name),
        kernel: kernel.clone(),
        point,
        arguments,
        expect,
        items,
        bytes,
    };
    if !kernel.is_python() && arrays.manifest.build.iter().all(|build| build.process.is_none()) {
        check_signature(&row, &arrays.all)?;
    }
    Ok(row)
}

fn check_signature(row: &Row, arrays: &[Array]) -> Result<()> {
    let kernel = &row.kernel;
    let args = kernel.origin.at("args");
    let handed: Vec<_> = row.arrays().collect();
    for (position, (array, _)) in handed.iter().enumerate() {
        args.require(
            handed[..position].iter().all(|(earlier, _)| earlier != array),
            format_args!(
                "`{}` is passed in two ways; to read and write it, use `inout`",
                arrays[*array].name
            ),
        )?;
    }
    let is_handed = |argument: &Argument| match argument {
        Argument::End(array) => handed.iter().any(|(other, _)| other == array),
        _ => true,
    };
    args.require(row.arguments.iter().all(is_handed), "`end` needs its array to be passed too")?;
    kernel.origin.at("checksum").require(
        kernel.checksum.is_none() || (kernel.answer.is_none() && kernel.returns.is_some()),
        "`checksum` takes the place of `answer`, and needs `returns`, the type of its value",
    )?;
    args.require(
        kernel.setup().is_some() || !row.arguments.contains(&Argument::State),
        "`{ state = true }` needs a `setup` that returns the state",
    )?;
    args.require(
        kernel.setup().is_none() || row.sets(arrays) == 1,
        "a kernel with `setup` cannot take an array with `sets`, since its state would see only one",
    )?;
    let writes = handed.iter().any(|(_, access)| matches!(access, Access::Out | Access::Inout));
    kernel.origin.require(
        writes || kernel.returns.is_some() || kernel.unchecked,
        format_args!(
            "`{}` has nothing to check; give it `returns`, an `out` or `inout` array, or `unchecked = true`",
            kernel.name
        ),
    )
}

fn argument(
    arg: &Arg,
    point: &Point,
    origin: &Origin,
    arrays: &mut ArrayTable,
) -> Result<Argument> {
    let mut array =
        |name: &str, access| Ok(Argument::Array(arrays.index(name, point, origin)?, access));
    match arg {
        Arg::In(name) => array(name, Access::In),
        Arg::Out(name) => array(name, Access::Out),
        Arg::Inout(name) => array(name, Access::Inout),
        Arg::Scratch(name) => array(name, Access::Scratch),
        Arg::Len(name) => {
            arrays.index(name, point, origin).map(|index| Argument::Length(arrays.all[index].len))
        }
        Arg::State(true) => Ok(Argument::State),
        Arg::State(false) => {
            Err(origin.error("write `{ state = true }`, or leave the argument out"))
        }
        Arg::End(name) => arrays.index(name, point, origin).map(Argument::End),
        Arg::Value(name) => arrays.index(name, point, origin).map(Argument::Value),
        constant => {
            let (kind, value) = constant.scalar().expect("every other kind is above");
            Ok(Argument::Scalar(kind, encode(kind, value, point, origin)?))
        }
    }
}

fn encode(kind: Scalar, value: &Value, point: &Point, origin: &Origin) -> Result<u64> {
    let number = point.number(value, origin)?;
    kind.encode(number).ok_or_else(|| origin.error(format!("{kind} cannot hold {number}")))
}

struct ArrayTable<'a> {
    manifest: &'a Manifest,
    all: Vec<Array>,
    by_name: HashMap<String, Vec<usize>>,
}

impl ArrayTable<'_> {
    fn index(&mut self, name: &str, point: &Point, origin: &Origin) -> Result<usize> {
        let name = point.text(name, origin)?;
        let declared = &self.manifest.data;
        let data = declared
            .get(&name)
            .ok_or_else(|| origin.error(unknown("array", &name, declared.keys())))?;
        let array = Array::at(&name, data, point)?;
        let namesakes = self.by_name.entry(name).or_default();
        if let Some(&index) = namesakes.iter().find(|&&index| self.all[index] == array) {
            return Ok(index);
        }
        namesakes.push(self.all.len());
        self.all.push(array);
        Ok(self.all.len() - 1)
    }
}
