//! How a kernel is called, as text. A saved build is called only if this has not changed.

use crate::backend::python::build::entry_point;
use crate::inputs::Scalar;
use crate::suite::{Argument, Row, Suite};

/// Such as `(f32, in f32[], out f32[], len) -> f64`.
pub fn of(row: &Row, suite: &Suite) -> String {
    let kernel = &row.kernel;
    // A kernel that is not told an array's length must have it compiled in.
    let is_told = |len: usize| row.arguments.contains(&Argument::Length(len));
    let argument = |argument: &Argument| match *argument {
        Argument::Array(array, access) => {
            let array = &suite.arrays[array];
            let len = if is_told(array.len) { String::new() } else { array.len.to_string() };
            format!("{} {}[{len}]", format!("{access:?}").to_lowercase(), array.element)
        }
        Argument::End(_) => "end".to_owned(),
        Argument::Value(array) => suite.arrays[array].element.to_string(),
        Argument::Scalar(kind, _) => kind.to_string(),
        Argument::Length(_) => "len".to_owned(),
        Argument::State => "state".to_owned(),
    };
    let mut text =
        format!("({})", row.arguments.iter().map(argument).collect::<Vec<_>>().join(", "));
    if kernel.is_python() {
        let (module, function) = entry_point(kernel);
        text = format!("{module}:{function}()");
    }
    text.extend(kernel.returns.map(|kind: Scalar| format!(" -> {kind}")));
    for (role, hook) in ["setup", "reset", "answer", "teardown"].into_iter().zip(kernel.hooks()) {
        text.extend(hook.map(|hook| format!(", {role} `{hook}`")));
    }
    text
}
