//! Resolves a `[data]` entry to an array for one point of a sweep.

use std::path::PathBuf;

use anyhow::Result;

use super::manifest::Data;
use super::{Point, unknown};
use crate::inputs::{Fill, Scalar};

const LARGEST_ARRAY: i128 = 4 << 30;
pub(crate) const MAX_SETS: usize = 1024;
const FILLS: [&str; 9] =
    ["unit", "signed", "positive", "int", "bits", "ramp", "cycle", "permutation", "zeros"];

#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    pub name: String,
    /// The name that, with the suite's seed, selects the array's random stream.
    pub stream: String,
    pub element: Scalar,
    pub len: usize,
    /// The number of input sets, which successive calls use in turn.
    pub sets: usize,
    pub source: Source,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    Fill(Fill),
    /// A function in the suite's first build.
    Generate(String),
    File(PathBuf),
}

impl Array {
    pub fn at(name: &str, data: &Data, point: &Point) -> Result<Self> {
        let origin = &data.origin;
        let size = data.element.size() as i128;
        let text = |key, text: &Option<String>| {
            text.as_ref().map(|text| point.text(text, &origin.at(key))).transpose()
        };
        let (fill, generate, file) = (
            text("fill", &data.fill)?,
            text("generate", &data.generate)?,
            text("file", &data.file)?,
        );
        let given = [&fill, &generate, &file].into_iter().flatten().count();
        origin.require(given <= 1, "give only one of `fill`, `generate` and `file`")?;

        origin
            .at("terminated")
            .require(!data.terminated || file.is_some(), "`terminated` needs a `file`")?;
        let file = file.map(|file| origin.folder().join(file));
        let mut len =
            data.len.as_ref().map(|len| point.whole(len, &origin.at("len"))).transpose()?;
        if let Some(file) = &file {
            let bytes =
                i128::from(fs_err::metadata(file).map_err(|error| origin.error(error))?.len());
            let bytes = bytes + if data.terminated { size } else { 0 };
            let len = *len.get_or_insert(bytes / size);
            origin.require(
                len.saturating_mul(size) == bytes,
                format_args!(
                    "{} has {bytes} bytes, which is not {len} elements of {}",
                    file.display(),
                    data.element
                ),
            )?;
        }
        let len = len.ok_or_else(|| origin.error(format!("`{name}` needs a `len`")))?;
        origin.at("len").require(len > 0, format_args!("`{name}` needs at least one element"))?;
        let sets =
            data.sets.as_ref().map_or(Ok(1), |sets| point.whole(sets, &origin.at("sets")))?;
        let sets = usize::try_from(sets).unwrap_or(0);
        origin.at("sets").require(
            (1..=MAX_SETS).contains(&sets),
            format_args!("expected 1 to {MAX_SETS} sets"),
        )?;
        origin.at("sets").require(sets == 1 || file.is_none(), "a `file` is one set")?;
        origin.at("len").require(
            len <= LARGEST_ARRAY / size / sets as i128,
            format_args!("`{name}` is over the limit of 4 GiB for an array"),
        )?;

        let source = match (generate, file) {
            (Some(function), _) => Source::Generate(function),
            (_, Some(file)) => Source::File(file),
            _ => Source::Fill(checked_fill(fill.as_deref().unwrap_or("zeros"), data, len, point)?),
        };
        let stream = match &data.seed {
            Some(seed) => format!("{name}#{}", point.fill(seed, &origin.at("seed"))?),
            None => name.to_owned(),
        };
        Ok(Self {
            name: name.to_owned(),
            stream,
            element: data.element,
            len: len as usize,
            sets,
            source,
        })
    }

    /// The size of one set.
    pub fn bytes(&self) -> usize {
        self.len * self.element.size()
    }

    /// The distance between sets, each of which starts on a cache line.
    pub fn set_stride(&self) -> usize {
        self.bytes().next_multiple_of(64)
    }

    pub(crate) fn stored_bytes(&self) -> usize {
        (self.sets - 1) * self.set_stride() + self.bytes()
    }
}

fn checked_fill(fill: &str, data: &Data, len: i128, point: &Point) -> Result<Fill> {
    let (origin, element) = (&data.origin, data.element);
    let range = element.whole_range();
    // A swept `fill` may have `min` and `max` even if only some of its values are "int".
    let is_swept = data.fill.as_ref().is_some_and(|written| written != fill);
    let has_bounds = data.min.is_some() || data.max.is_some();
    origin.require(
        fill == "int" || is_swept || !has_bounds,
        "`min` and `max` need `fill = \"int\"`",
    )?;
    match fill {
        "zeros" => Ok(Fill::Zeros),
        "bits" => Ok(Fill::Bits),
        "ramp" => Ok(Fill::Ramp),
        "unit" | "signed" | "positive" => {
            origin.require(
                element.is_float(),
                format_args!("\"{fill}\" needs f32 or f64; for {element} use \"int\""),
            )?;
            Ok(if fill == "unit" {
                Fill::Unit
            } else {
                Fill::NearOne { is_signed: fill == "signed" }
            })
        }
        "cycle" | "permutation" => {
            origin.require(
                range.contains(&(len - 1)),
                format_args!("{element} cannot hold the index {}", len - 1),
            )?;
            Ok(if fill == "cycle" { Fill::Cycle } else { Fill::Permutation })
        }
        "int" => {
            let bound = |key, value: &Option<_>, default: &i128| {
                value.as_ref().map_or(Ok(*default), |value| point.whole(value, &origin.at(key)))
            };
            let (min, max) =
                (bound("min", &data.min, range.start())?, bound("max", &data.max, range.end())?);
            origin.require(min <= max, format_args!("`min` ({min}) is above `max` ({max})"))?;
            origin.require(
                range.contains(&min) && range.contains(&max),
                format_args!(
                    "{element} holds whole numbers from {} to {}",
                    range.start(),
                    range.end()
                ),
            )?;
            Ok(Fill::Int { min, max })
        }
        other => Err(origin.at("fill").error(unknown("fill", other, FILLS))),
    }
}
