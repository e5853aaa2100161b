//! Chooses the length that a function is run at, and so the size of each of its arrays.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;

use super::describe::Offered;
use super::hints::{Given, TrackedHints};
use super::shape::{Extent, Role};
use crate::inputs::Scalar;
use crate::suite::manifest::Manifest;
use crate::suite::{Array, MAX_SETS, Point};

/// Small enough for the first-level cache.
const USUAL_LEN: usize = 4096;
/// A length is no multiple of a vector's width, so that a loop which forgets its tail is wrong.
const TAIL: usize = 3;
/// The clock is read around each call whose array must be restored, so such a call must be longer.
const MIN_RESTORED_BYTES: usize = 64 << 10;
/// More branches than a predictor can learn.
const BRANCHES: usize = 1 << 17;
/// A function with so few elements gets several sets anyway, or its check would be of one case.
const FEW_ELEMENTS: usize = 64;
const SETS_FOR_FEW: usize = 32;

pub(super) struct Sizes {
    /// For each row, the value of `--len`, and the value of the function's length parameter.
    pub lens: Vec<usize>,
    pub counts: Vec<usize>,
    /// By parameter, the length of an array whose contents the user gives.
    pub supplied: IndexMap<String, usize>,
    extents: Vec<Extent>,
    is_branchy: bool,
}

impl Extent {
    pub fn len(self, count: usize) -> usize {
        match self {
            Self::Times(each) => count * each,
            Self::Square => count * count,
            Self::Fixed(len) => len,
        }
    }
}

impl Sizes {
    /// `roles` are those of `lead`, which is one of `versions`.
    pub fn choose(
        (lead, roles): (&Offered, &[Role]),
        versions: &[&Offered],
        manifest: &Manifest,
        hints: &TrackedHints,
    ) -> Result<Self> {
        let (mut supplied, mut extents, mut restored_sizes) =
            (IndexMap::new(), Vec::new(), Vec::new());
        let (mut given_count, mut supplied_count, mut has_length) = (None, None, false);
        for (name, role) in lead.function.parameters.iter().map(|it| &it.name).zip(roles) {
            match (role, hints.argument(name)) {
                (Role::Length(_), None) => has_length = true,
                (Role::Length(_), Some(given)) => {
                    given_count = Some(given.count().with_context(|| {
                        format!("`{name}` is a length, so it needs a whole number")
                    })?);
                }
                (&Role::Array { element, extent, is_const, .. }, given) => {
                    let len = match (given, manifest.data.get(name)) {
                        (Some(Given::File(path)), _) => Some(file_len(path, element)?),
                        (_, Some(data)) => Some(Array::at(name, data, &Point::default())?.len),
                        _ => None,
                    };
                    supplied.extend(len.map(|len| (name.clone(), len)));
                    supplied_count = supplied_count.or(len.and_then(|len| match extent {
                        Extent::Times(each) => Some(len / each),
                        Extent::Square => Some(len.isqrt()),
                        Extent::Fixed(_) => None,
                    }));
                    let is_fixed = matches!(extent, Extent::Fixed(_));
                    has_length |= !is_fixed;
                    restored_sizes
                        .extend((!is_const && !is_fixed).then(|| extent.len(element.size())));
                    extents.push(extent);
                }
                _ => {}
            }
        }
        let is_square = extents.contains(&Extent::Square);
        let is_linear = !is_square && !versions.iter().any(|it| it.text.has_nested_loops());
        let restored = restored_sizes.into_iter().max().filter(|_| is_linear);
        let usual =
            restored.map_or(USUAL_LEN, |bytes| USUAL_LEN.max(MIN_RESTORED_BYTES / bytes)) + TAIL;
        let (lens, counts) = match given_count.or(supplied_count).or((!has_length).then_some(1)) {
            Some(count) => (vec![count], vec![count]),
            None => {
                let lens = hints.lens(usual);
                (
                    lens.clone(),
                    lens.into_iter().map(|len| if is_square { len.isqrt() } else { len }).collect(),
                )
            }
        };
        let is_branchy = versions.iter().any(|it| it.text.branches());
        Ok(Self { lens, counts, supplied, extents, is_branchy })
    }

    pub fn longest(&self, count: usize) -> usize {
        self.extents.iter().map(|extent| extent.len(count)).max().unwrap_or(1)
    }

    pub fn has_only_single_values(&self) -> bool {
        self.extents.iter().all(|extent| *extent == Extent::Fixed(1))
    }

    /// The length of the shortest array that has more than one element.
    pub fn shortest(&self, count: usize) -> usize {
        self.extents
            .iter()
            .map(|extent| extent.len(count))
            .filter(|&len| len > 1)
            .min()
            .unwrap_or(1)
    }

    /// How many different inputs the calls take in turn.
    pub fn sets(&self, count: usize) -> usize {
        match self.longest(count).max(1) {
            len if self.is_branchy => BRANCHES.div_ceil(len).min(MAX_SETS),
            ..=FEW_ELEMENTS => SETS_FOR_FEW,
            _ => 1,
        }
    }
}

/// The number of elements in a file that `--arg` names.
fn file_len(path: &Path, element: Scalar) -> Result<usize> {
    let (bytes, shown) = (fs_err::read(path)?, path.display());
    ensure!(!bytes.is_empty(), "{shown} is empty");
    let is_text = bytes.iter().all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace());
    ensure!(
        element.size() == 1 || !is_text,
        "{shown} is text, and an array of {element} needs a file of little-endian binary elements"
    );
    Ok(bytes.len() / element.size())
}
