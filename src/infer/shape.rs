//! Sorts a function's parameters into arrays, lengths and scalars, and guesses each array's length.

use std::sync::LazyLock;

use anyhow::{Result, bail};
use regex_lite::Regex;

use super::describe::Offered;
use super::hints::TrackedHints;
use super::values::TABLE_LEN;
use crate::debuginfo::{Function, Parameter, Type};
use crate::inputs::Scalar;

/// A larger constant is no array's length.
const MAX_GUESSED_LEN: usize = 1 << 24;

static LENGTH_NAME: LazyLock<Regex> = LazyLock::new(|| {
    let names = r"[nm]|n[a-z]|sz|cnt|num\w*|n_\w+|nmemb|nbytes|nelems?|\w*(len|length|size|count)|rows|cols|width|height";
    Regex::new(&format!("(?i)^({names})$")).expect("it is valid")
});

/// How many elements an array has. `n` is the value of the function's length, or of `--len`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Extent {
    /// This many for each of `n`.
    Times(usize),
    /// `n` by `n`.
    Square,
    Fixed(usize),
}

#[derive(Clone, Debug)]
pub(super) enum Role<'a> {
    Array {
        kind: &'a Type,
        element: Scalar,
        is_const: bool,
        extent: Extent,
    },
    /// The address just past the array that comes before it.
    End,
    Length(Scalar),
    Scalar(Scalar),
}

/// An array's element type and constness, if a parameter of this type takes an array.
pub(super) fn pointee(kind: &Type) -> Option<(&Type, bool)> {
    match kind {
        Type::Pointer { to: of, is_const, .. } | Type::Slice { of, is_const } => {
            Some((of, *is_const))
        }
        _ => None,
    }
}

/// The type of an array's elements. Memory of no type is taken as bytes.
pub(super) fn element(pointee: &Type) -> Option<Scalar> {
    pointee.innermost().scalar().or((*pointee == Type::Void).then_some(Scalar::U8))
}

/// How many scalars make one value of this type, unless a dimension is only known at run time.
pub(super) fn scalars_in(kind: &Type) -> Option<usize> {
    match kind {
        Type::Array { of, len } => Some((*len)? * scalars_in(of)?),
        _ => Some(1),
    }
}

/// Each parameter's role. An error says what cannot be inferred, and what to write instead.
pub(super) fn roles<'a>(
    offered: &'a Offered,
    hints: &TrackedHints,
    is_supplied: &dyn Fn(&str) -> bool,
) -> Result<Vec<Role<'a>>> {
    let Offered { function, text, .. } = offered;
    let parameters = &function.parameters;
    let has_end = (0..parameters.len()).any(|position| is_end(function, position));
    let is_square = |array: &Parameter, length: &str| {
        pointee(&array.kind).is_some_and(|(of, _)| {
            scalars_in(of).is_none() || text.strides(&array.name).contains(&length)
        })
    };
    let lengths = lengths(offered, |name| parameters.iter().any(|array| is_square(array, name)));
    let open = Vec::from_iter(
        lengths.iter().copied().filter(|&at| hints.argument(&parameters[at].name).is_none()),
    );
    if let [one, other, ..] = open[..] {
        let [one, other] = [one, other].map(|at| &parameters[at].name);
        bail!(
            "it has two lengths, `{one}` and `{other}`; give their values and the arrays' length, as in `--arg {one}=64 --arg {other}=64 --len 4096`"
        );
    }
    // A length that is given a value sizes the arrays, unless --len does that.
    let length = open
        .first()
        .or(lengths.first().filter(|_| lengths.len() == 1 && !hints.has_lens()))
        .copied();
    let scalars = Vec::from_iter(
        parameters
            .iter()
            .enumerate()
            .filter(|(at, it)| it.kind.scalar().is_some() && !lengths.contains(at))
            .map(|(_, it)| &*it.name),
    );

    let role = |(position, parameter): (usize, &'a Parameter)| {
        let (name, kind) = (function.parameter_name(position), &parameter.kind);
        if let Some(scalar) = kind.scalar() {
            return Ok(if length == Some(position) {
                Role::Length(scalar)
            } else {
                Role::Scalar(scalar)
            });
        }
        let Some((of, is_const, element)) =
            pointee(kind).and_then(|(of, is_const)| Some((of, is_const, element(of)?)))
        else {
            bail!(
                "{name} is {kind}, which no data can be inferred for; write a function that makes it from numbers and arrays and then calls this one, or a manifest whose `setup` does"
            );
        };
        if is_end(function, position) {
            return Ok(Role::End);
        }
        let strides = text.strides(&parameter.name);
        let stride = strides
            .iter()
            .filter_map(|word| text.number(word))
            .max()
            .filter(|_| is_bare_pointer(parameter));
        let per_item = scalars_in(of).unwrap_or(1) * stride.unwrap_or(1).max(1);
        let declared = text.declared_len(&parameter.name).filter(|_| is_bare_pointer(parameter));
        let is_table = text.is_table(&parameter.name, &scalars);
        let extent = match kind {
            Type::Pointer { is_reference: true, .. } => Extent::Fixed(scalars_in(of).unwrap_or(1)),
            Type::Pointer { .. } if text.is_one_value(&parameter.name) && !has_end => {
                Extent::Fixed(scalars_in(of).unwrap_or(1))
            }
            _ if let Some(len) = declared => Extent::Fixed(len * scalars_in(of).unwrap_or(1)),
            _ if length.is_some_and(|at| is_square(parameter, &parameters[at].name)) => {
                Extent::Square
            }
            Type::Slice { .. } => Extent::Times(per_item),
            _ if !lengths.is_empty() || has_end || is_supplied(&parameter.name) => {
                Extent::Times(per_item)
            }
            _ if *of == Type::Char && is_const => bail!(
                "{name} may be a string, whose text cannot be guessed; give it with `--arg {}=@FILE`",
                parameter.name
            ),
            _ if hints.has_lens()
                || parameters
                    .iter()
                    .any(|it| is_supplied(&it.name) || matches!(it.kind, Type::Slice { .. })) =>
            {
                Extent::Times(per_item)
            }
            _ => {
                // A pointer that is advanced by a stride walks over rows, as many as the loop has columns.
                let rows = |bound| if text.is_advanced(&parameter.name) { bound } else { 1 };
                let by_loop = text.loop_bound().map(|bound| bound * rows(bound) * per_item);
                let guesses =
                    [by_loop, text.indexed_len(&parameter.name), is_table.then_some(TABLE_LEN)];
                match guesses.into_iter().flatten().max().or((!text.has_loop()).then_some(per_item))
                {
                    Some(len @ 1..=MAX_GUESSED_LEN) => Extent::Fixed(len),
                    _ => bail!("nothing shows how long {name} is; give its length with `--len N`"),
                }
            }
        };
        Ok(Role::Array { kind: of.innermost(), element, is_const, extent })
    };
    parameters.iter().enumerate().map(role).collect()
}

/// The positions of the parameters that look like lengths. Slices know their own, and need another
/// only if it is the side of a matrix.
fn lengths(Offered { function, text, .. }: &Offered, is_side: impl Fn(&str) -> bool) -> Vec<usize> {
    let parameters = &function.parameters;
    let is_count = |it: &Parameter| matches!(it.kind, Type::Scalar(kind) if !kind.is_float() && kind.size() > 1);
    let matching = |is_length: &dyn Fn(&Parameter) -> bool| {
        Vec::from_iter(
            (0..parameters.len())
                .filter(|&at| is_count(&parameters[at]) && is_length(&parameters[at])),
        )
    };
    let is_named = |it: &Parameter| LENGTH_NAME.is_match(&it.name);
    let is_bound = |it: &Parameter| !it.name.is_empty() && text.is_loop_bound(&it.name);
    if !parameters.iter().any(|it| is_bare_pointer(it) && !text.is_one_value(&it.name)) {
        return matching(&|it| is_side(&it.name) && (is_named(it) || is_bound(it)));
    }
    let found = matching(&|it| {
        is_bound(it) || (is_named(it) && !text.is_divisor(&it.name) && !text.is_shift(&it.name))
    });
    if found.is_empty() { matching(&is_named) } else { found }
}

/// Whether it is a pointer that says nothing of how much it points to.
fn is_bare_pointer(parameter: &Parameter) -> bool {
    matches!(parameter.kind, Type::Pointer { is_reference: false, .. })
}

/// Whether a parameter is the end of the array that the one before it begins.
pub(super) fn is_end(function: &Function, position: usize) -> bool {
    let (before, own) = (function.parameters[..position].last(), &function.parameters[position]);
    before.is_some_and(|before| before.kind == own.kind)
        && is_bare_pointer(own)
        && (own.name.ends_with("end") || own.name.starts_with("last"))
}
