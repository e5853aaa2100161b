//! Axes, and the combinations of their values.

use std::collections::HashSet;

use anyhow::Result;
use indexmap::IndexMap;

use super::{AxisValue, Kernel, Origin, Value, unknown};
use crate::inputs::Number;

pub(crate) const MAX_ROWS: usize = 10_000;

/// One value of each axis that a kernel sweeps.
#[derive(Clone, Debug, Default)]
pub struct Point(pub IndexMap<String, AxisValue>);

pub(crate) fn check_axes(axes: &IndexMap<String, Vec<AxisValue>>, top: &Origin) -> Result<()> {
    for (name, values) in axes {
        let origin = top.at("axes").at(name);
        let labels: HashSet<String> = values.iter().map(AxisValue::label).collect();
        origin.require(!values.is_empty(), "an axis needs a value")?;
        origin.require(!labels.contains(""), "a value that is a table needs a `label`")?;
        origin.require(labels.len() == values.len(), "this axis has a value twice")?;
    }
    Ok(())
}

/// Every combination, with the last axis changing fastest.
pub(crate) fn points(
    kernel: &Kernel,
    axes: &IndexMap<String, Vec<AxisValue>>,
) -> Result<Vec<Point>> {
    let origin = kernel.origin.at("axes");
    let mut points = vec![Point::default()];
    for name in &kernel.axes {
        let values =
            axes.get(name).ok_or_else(|| origin.error(unknown("axis", name, axes.keys())))?;
        origin
            .require(!points[0].0.contains_key(name), format_args!("`{name}` is listed twice"))?;
        origin.require(
            points.len() * values.len() <= MAX_ROWS,
            format_args!("this sweep is over the limit of {MAX_ROWS} rows"),
        )?;
        let extend = |point: &Point, value: &AxisValue| {
            let mut point = point.clone();
            point.0.insert(name.clone(), value.clone());
            point
        };
        points = points
            .iter()
            .flat_map(|point| values.iter().map(|value| extend(point, value)))
            .collect();
    }
    Ok(points)
}

impl Point {
    pub(crate) fn labels(&self) -> IndexMap<String, String> {
        self.0.iter().map(|(axis, value)| (axis.clone(), value.label())).collect()
    }

    /// `name[axis=value,...]`, or just the name outside a sweep.
    pub(crate) fn row_name(&self, name: &str) -> String {
        let labels: Vec<String> =
            self.labels().iter().map(|(axis, label)| format!("{axis}={label}")).collect();
        if labels.is_empty() { name.to_owned() } else { format!("{name}[{}]", labels.join(",")) }
    }

    /// Replaces each `{axis}` and `{axis.field}`. A lone placeholder keeps its value's type.
    pub fn fill(&self, value: &Value, origin: &Origin) -> Result<Value> {
        let Value::Text(text) = value else { return Ok(value.clone()) };
        let (mut filled, mut rest) = (String::new(), text.as_str());
        while let Some((before, (name, after))) =
            rest.split_once('{').and_then(|(a, b)| Some((a, b.split_once('}')?)))
        {
            let found = self.look_up(name, origin)?;
            if text.len() == name.len() + 2 {
                return Ok(found.clone());
            }
            filled += &format!("{before}{found}");
            rest = after;
        }
        Ok(Value::Text(filled + rest))
    }

    pub fn text(&self, text: &str, origin: &Origin) -> Result<String> {
        Ok(self.fill(&Value::Text(text.to_owned()), origin)?.to_string())
    }

    pub fn number(&self, value: &Value, origin: &Origin) -> Result<Number> {
        let value = self.fill(value, origin)?;
        value.number().ok_or_else(|| {
            origin.error(format!("expected a number without quotes, found `{value}`"))
        })
    }

    pub fn whole(&self, value: &Value, origin: &Origin) -> Result<i128> {
        let number = self.number(value, origin)?;
        number
            .whole()
            .ok_or_else(|| origin.error(format!("expected a whole number, found {number}")))
    }

    fn look_up(&self, name: &str, origin: &Origin) -> Result<&Value> {
        let (axis, field) =
            name.split_once('.').map_or((name, None), |(axis, field)| (axis, Some(field)));
        let value = self.0.get(axis).ok_or_else(|| {
            origin.error(format!(
                "`{{{name}}}` is used by a kernel that does not list `{axis}` in its `axes`"
            ))
        })?;
        value.field(field).ok_or_else(|| {
            origin.error(format!("the value `{}` gives no `{{{name}}}`", value.label()))
        })
    }
}
