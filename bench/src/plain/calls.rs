//! The few lines of C or Go through which a loop calls one kernel.
//!
//! Each array is loaded from a file of its name, in the working directory.

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};

use super::Case;
use super::manifest::{Argument, Build};

pub fn c_type(scalar: &str) -> String {
    match scalar.split_at(1) {
        ("f", "32") => "float".to_owned(),
        ("f", _) => "double".to_owned(),
        ("u", bits) => format!("uint{bits}_t"),
        (_, bits) => format!("int{bits}_t"),
    }
}

fn go_type(scalar: &str) -> String {
    match scalar.split_at(1) {
        ("f", bits) => format!("float{bits}"),
        ("u", bits) => format!("uint{bits}"),
        (_, bits) => format!("int{bits}"),
    }
}

/// The `call.h` that `loop.c` includes.
pub fn in_c(case: &Case, build: &Build) -> Result<String> {
    let (mut globals, mut prepare) = (String::from("static void *state;\n"), String::new());
    // Each has a type and a value. `setup` takes all but the state.
    let (mut arguments, mut setup_arguments) = (Vec::new(), Vec::new());
    let mut loaded = BTreeSet::new();
    for argument in case.arguments()? {
        let typed = match argument {
            Argument::State => {
                arguments.push(("void *".to_owned(), "state".to_owned()));
                continue;
            }
            Argument::Length(len) => ("size_t".to_owned(), len.to_string()),
            Argument::Scalar(scalar, value) => (c_type(scalar), value),
            Argument::Array(name, array) => {
                let (sets, set_bytes, len) = (array.set_count(), array.set_bytes(), array.len);
                let set = format!("data_{name} + turn % {sets} * {set_bytes}");
                if loaded.insert(name) {
                    globals += &format!("static char *data_{name};\n");
                    prepare += &format!("data_{name} = load({name:?}, {});\n", array.total_bytes());
                    if let Some(generate) = &array.generate {
                        globals +=
                            &format!("void {generate}(void *, size_t, uint64_t (*)(void));\n");
                        prepare += &format!(
                            "for (int turn = 0; turn < {sets}; turn++) {generate}({set}, {len}, next);\n"
                        );
                    }
                }
                ("void *".to_owned(), set)
            }
        };
        arguments.push(typed.clone());
        setup_arguments.push(typed);
    }
    let mut call = |returns: &str, symbol: &str, arguments: Vec<(String, String)>| {
        let (types, values): (Vec<_>, Vec<_>) = arguments.into_iter().unzip();
        globals += &format!("{returns} {symbol}({});\n", types.join(", "));
        format!("{symbol}({});", values.join(", "))
    };
    if let Some(setup) = case.kernel.setup.as_ref().and_then(|setup| setup.as_str()) {
        prepare += &format!("int turn = 0;\nstate = {}\n", call("void *", setup, setup_arguments));
    }
    let returns = case.kernel.returns.as_deref().map_or("void".to_owned(), c_type);
    let call = call(&returns, build.symbol(case.kernel), arguments);
    Ok(format!(
        "{globals}static void prepare(void) {{\n{prepare}}}\n\
         static inline void call(uint64_t turn) {{ {call} }}\n"
    ))
}

/// The file that completes `loop.go`.
pub fn in_go(case: &Case, build: &Build) -> Result<String> {
    let (mut globals, mut values) = (BTreeSet::new(), Vec::new());
    for argument in case.arguments()? {
        values.push(match argument {
            Argument::State => bail!("Go's plain loop does not support `state`"),
            Argument::Length(len) => len.to_string(),
            Argument::Scalar(_, value) => value,
            Argument::Array(name, array) => {
                ensure!(array.generate.is_none(), "Go's plain loop does not support `generate`");
                let bytes = array.total_bytes();
                globals.insert(format!("var data_{name} = plainLoad({name:?}, {bytes})\n"));
                let (element, sets) = (go_type(&array.element), array.set_count());
                format!("(*{element})(unsafe.Add(data_{name}, turn%{sets}*{}))", array.set_bytes())
            }
        });
    }
    // The call goes through a variable, or Go could inline it and drop work whose result is unused.
    Ok(format!(
        "package main\nimport \"unsafe\"\nvar _ unsafe.Pointer\n{}var plainKernel = {}\n\
         func plainCall(turn int) {{ plainKernel({}) }}\n",
        String::from_iter(globals),
        build.symbol(case.kernel),
        values.join(", ")
    ))
}
