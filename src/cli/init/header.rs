//! A suite's kernels as C declarations.

use indexmap::{IndexMap, IndexSet};

use crate::inputs::Scalar;
use crate::suite::{Access, Argument, Array, Row, Suite};

pub fn of(suite: &Suite) -> String {
    let opening = "/* The kernels of a yardstick suite. Arrays are 64-byte aligned and never overlap. */\n\
                   #include <stddef.h>\n#include <stdint.h>\n";
    let kernels: IndexMap<&str, &Row> =
        suite.rows.iter().map(|row| (&*row.kernel.name, row)).collect();
    kernels
        .values()
        .fold(opening.to_owned(), |header, row| header + "\n" + &declarations(row, &suite.arrays))
}

fn declarations(row: &Row, arrays: &[Array]) -> String {
    let kernel = &row.kernel;
    let parameters = parameters(row, arrays);
    let is_state = |(argument, _): &(&Argument, &String)| **argument == Argument::State;
    let (state, others): (Vec<_>, Vec<_>) =
        row.arguments.iter().zip(&parameters).partition(is_state);
    let declaration = |returns: &str, symbol: &str, parameters: Vec<&String>| {
        let list: Vec<&str> = parameters.into_iter().map(String::as_str).collect();
        format!(
            "{returns}{}({});\n",
            identifier(symbol),
            if list.is_empty() { "void".to_owned() } else { list.join(", ") }
        )
    };

    let mut text = kernel
        .probes
        .as_ref()
        .map_or(String::new(), |probes| format!("/* Probes {}. */\n", probes.replace('*', "")));
    let returns = format!("{} ", kernel.returns.map_or("void".to_owned(), Scalar::c_name));
    text += &declaration(
        &returns,
        kernel.symbol.as_ref().unwrap_or(&kernel.name),
        parameters.iter().collect(),
    );
    let [setup, hooks @ ..] = kernel.hooks();
    text.extend(
        setup.map(|setup| {
            declaration("void *", setup, others.iter().map(|(_, text)| *text).collect())
        }),
    );
    for hook in hooks.into_iter().flatten() {
        text += &declaration(
            "void ",
            hook,
            state.iter().take(1).chain(&others).map(|(_, text)| *text).collect(),
        );
    }
    text
}

/// Each with the value that it is given, which a port needs to know as much as its type.
fn parameters(row: &Row, arrays: &[Array]) -> Vec<String> {
    let mut names = IndexSet::new();
    let parameter = |(position, argument): (usize, &Argument)| match *argument {
        Argument::Array(array, access) => {
            let Array { name, element, .. } = &arrays[array];
            let qualifier = if access == Access::In { "const " } else { "" };
            // The suffix keeps an array named `int` from being a keyword.
            let name = format!(
                "{}_{}",
                identifier(name),
                if names.insert(name) { "array".to_owned() } else { position.to_string() }
            );
            format!("{qualifier}{} *{name}", element.c_name())
        }
        Argument::Scalar(kind, bits) => {
            format!("{} value{position} /* {} */", kind.c_name(), kind.show(&bits.to_le_bytes()))
        }
        Argument::Value(array) => format!("{} value{position}", arrays[array].element.c_name()),
        Argument::End(array) => format!("const {} *end{position}", arrays[array].element.c_name()),
        Argument::Length(len) => format!("size_t length{position} /* {len} */"),
        Argument::State => format!("void *state{position}"),
    };
    row.arguments.iter().enumerate().map(parameter).collect()
}

fn identifier(name: &str) -> String {
    let prefix = if name.starts_with(|first: char| first.is_ascii_digit()) { "_" } else { "" };
    prefix.to_owned() + &name.replace(|character: char| !character.is_alphanumeric(), "_")
}
