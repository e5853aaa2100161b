//! The entries that inference adds to a manifest, in the form in which a manifest would write them.

use anyhow::{Context, Result};
use indexmap::IndexMap;
use toml::{Table, Value};

use super::sizes::Sizes;
use crate::inputs::Number;

/// The axis of `--len`.
pub(super) const AXIS: &str = "len";

#[derive(Clone, Default)]
pub(crate) struct Entries {
    /// For each value of `--len`, the quantities that depend on it.
    pub lens: Vec<Table>,
    pub data: IndexMap<String, Table>,
    /// By kernel, the keys that were inferred.
    pub kernels: IndexMap<String, Table>,
}

impl Entries {
    /// A quantity as a number, or as a placeholder if it differs between the values of `--len`.
    /// `name` is then its field in the axis.
    pub(super) fn quantity(
        &mut self,
        sizes: &Sizes,
        name: &str,
        of_count: impl Fn(usize) -> usize,
    ) -> Value {
        let values =
            Vec::from_iter(sizes.counts.iter().map(|&count| Value::from(of_count(count) as i64)));
        if values.iter().all(|value| *value == values[0]) {
            return values[0].clone();
        }
        if self.lens.is_empty() {
            self.lens.extend(
                sizes.lens.iter().map(|&len| Table::from_iter([entry("label", len as i64)])),
            );
        }
        let holds = |field: &str| {
            self.lens
                .iter()
                .zip(&values)
                .all(|(point, value)| point.get(field).is_none_or(|it| it == value))
        };
        if holds("label") {
            return format!("{{{AXIS}}}").into();
        }
        let field = numbered(name).find(|field| holds(field)).unwrap_or_default();
        self.lens
            .iter_mut()
            .zip(values)
            .for_each(|(point, value)| point.extend([entry(&field, value)]));
        format!("{{{AXIS}.{field}}}").into()
    }

    /// Each value that a quantity takes.
    pub(super) fn shown(&self, quantity: &Value) -> String {
        let Some(placeholder) = quantity.as_str() else { return quantity.to_string() };
        let field = placeholder
            .trim_matches(['{', '}'])
            .split_once('.')
            .map_or("label", |(_, field)| field);
        Vec::from_iter(self.lens.iter().map(|point| point[field].to_string())).join(" or ")
    }

    /// Adds an array, and gives its name. Kernels share one that has the same name and contents.
    pub(super) fn add_array(
        &mut self,
        (kernel, parameter): (&str, &str),
        data: Table,
        is_taken: impl Fn(&str) -> bool,
    ) -> String {
        let longer = format!("{kernel}_{parameter}");
        let mut names = [parameter.to_owned()].into_iter().chain(numbered(&longer));
        let name = names
            .find(|name| !is_taken(name) && self.data.get(name).is_none_or(|known| *known == data))
            .unwrap_or_default();
        self.data.insert(name.clone(), data);
        name
    }
}

pub(super) fn entry(key: &str, value: impl Into<Value>) -> (String, Value) {
    (key.to_owned(), value.into())
}

pub(super) fn toml_number(number: Number) -> Result<Value> {
    Ok(match number {
        Number::Int(value) => i64::try_from(value)
            .with_context(|| format!("{value} is too large for a manifest"))?
            .into(),
        Number::Float(value) => value.into(),
    })
}

/// `name`, `name2`, `name3` and so on.
fn numbered(name: &str) -> impl Iterator<Item = String> {
    (1..).map(move |number| if number == 1 { name.to_owned() } else { format!("{name}{number}") })
}
