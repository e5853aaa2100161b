//! Compiles a build with debug information, to find the functions that it offers.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use regex_lite::Regex;

use super::text::SourceText;
use crate::debuginfo::{self, Function, Type};
use crate::suite::recipe::Language;
use crate::suite::{Build, Kernel, Suite};
use crate::toolchain::{Column, Job, MIRROR};

/// Zig compiles only what is exported, and its panic handler would be most of that.
const ZIG_EXPORTS: &str = r#"
pub const panic = @import("std").debug.no_panic;
comptime {
    for (@typeInfo(@This()).@"struct".decls) |yardstick_declaration| {
        const yardstick_value = @field(@This(), yardstick_declaration.name);
        const yardstick_type = @typeInfo(@TypeOf(yardstick_value));
        if (yardstick_type == .@"fn" and !yardstick_type.@"fn".is_generic and yardstick_type.@"fn".calling_convention != .@"inline")
            @export(&@as(*const anyopaque, @ptrCast(&yardstick_value)), .{ .name = "yardstick_" ++ yardstick_declaration.name });
    }
}
"#;

/// A function in a build's own sources.
#[derive(Clone, Debug)]
pub(super) struct Offered {
    pub function: Function,
    pub language: Language,
    pub text: SourceText,
    /// The source that was compiled to give it, which may include the file that it is in.
    pub source: PathBuf,
    /// Whether it is meant to be called from outside.
    pub is_public: bool,
}

impl Offered {
    /// Whether `name` is its name, with or without some of its namespaces.
    pub fn is_named(&self, name: &str) -> bool {
        let Function { scope, name: own, symbol, .. } = &self.function;
        let path = Vec::from_iter(scope.iter().chain([own]).map(String::as_str));
        symbol == name || path.ends_with(&Vec::from_iter(name.split("::")))
    }
}

/// The functions of `build`, or of the library that it makes for `kernel`. `None` if its toolchain
/// cannot describe them.
pub(super) fn functions(
    suite: &Suite,
    (build, kernel): (&Build, Option<&Kernel>),
    work: &Path,
    timeout: Duration,
) -> Result<Option<Vec<Offered>>> {
    let Some((recipe, language)) = suite.recipe(build).and_then(|it| Some((it, it.language?)))
    else {
        return Ok(None);
    };
    let mut column = Column::new(build.clone());
    let sources = Job { suite, column: &column, kernel }.sources().to_vec();
    let mut extra = Vec::new();
    if language == Language::Zig {
        for source in &sources {
            column
                .build
                .rewritten
                .insert(source.clone(), fs_err::read_to_string(source)? + ZIG_EXPORTS);
        }
        // An optimised build leaves slices out of its parameters.
        extra.extend(["-ODebug", "-fllvm"].map(str::to_owned));
    }
    let job = Job { suite, column: &column, kernel };
    let mut prepared = job.prepare(recipe, work, timeout, &extra)?;
    let objects = match recipe.describe.is_empty() {
        true => job.compile(recipe, &mut prepared),
        // Some code compiles only with optimisation. If it fails again, that is the error to show.
        false => job.describe(recipe, &mut prepared).or_else(|error| match language {
            Language::C | Language::Cxx => {
                let flags = ["-g", "-fno-lto"].map(str::to_owned);
                job.compile(
                    recipe,
                    &mut job.prepare(recipe, &work.join("optimised"), timeout, &flags)?,
                )
            }
            _ => Err(error),
        }),
    };
    let objects = objects.with_context(|| format!("cannot build `{}`", build.name))?;

    let mut offered = Vec::new();
    for (object, source) in objects.iter().zip(&sources) {
        let mut functions = debuginfo::read(object, &|_| true)?;
        functions.sort_by_key(|function| (function.file.clone(), function.line));
        functions.dedup_by(|one, other| one.symbol == other.symbol);
        for function in &mut functions {
            function.file = original(&function.file, source);
        }
        functions.retain(|function| is_own(function, source));
        let texts = SourceText::of_each(&functions)?;
        for (mut function, text) in functions.into_iter().zip(texts) {
            match language {
                // The first is the crate's name.
                Language::Rust if !function.scope.is_empty() => drop(function.scope.remove(0)),
                Language::Zig => add_zig_qualifiers(&mut function, &text),
                _ => {}
            }
            let is_marked =
                matches!(language, Language::Rust | Language::Zig) && text.is_marked_public();
            let is_exported = function.is_external
                && (language != Language::Rust || function.symbol == function.name);
            // A wrapper at the crate's root may be unable to name what is deeper.
            let is_marked = is_marked && function.scope.len() <= 1;
            let is_public = (is_marked || is_exported) && function.name != "main";
            offered.push(Offered { function, language, text, source: source.clone(), is_public });
        }
    }
    Ok(Some(offered))
}

/// The user's own file, where the compiler saw a copy of it or a link to it.
fn original(file: &Path, source: &Path) -> PathBuf {
    let file = file.canonicalize().unwrap_or_else(|_| file.to_owned());
    let is_copy = file.iter().any(|part| part == MIRROR);
    if is_copy { source.to_owned() } else { file }
}

/// Leaves out instances of templates, operators, and whatever comes from a header or a library.
fn is_own(function: &Function, source: &Path) -> bool {
    let is_identifier = function.name.chars().all(|it| it.is_alphanumeric() || it == '_');
    let source = source.canonicalize().unwrap_or_else(|_| source.to_owned());
    let is_beside = source.parent().is_some_and(|folder| function.file.starts_with(folder));
    let is_header =
        function.file.extension().is_none_or(|it| it.to_string_lossy().starts_with('h'));
    let is_method = function.scope.iter().any(|scope| scope.starts_with('{'));
    is_identifier
        && !is_method
        && function.file.is_file()
        && (function.file == source || (is_beside && !is_header))
}

/// Zig's debug information says neither which pointers are `const`, nor which point to one value.
fn add_zig_qualifiers(function: &mut Function, text: &SourceText) {
    for parameter in &mut function.parameters {
        let pattern = format!(r"\b{}\s*:\s*([^,)]*)", regex_lite::escape(&parameter.name));
        let found = Regex::new(&pattern).ok().and_then(|pattern| pattern.captures(&text.own));
        let written = found.as_ref().map_or("", |found| &found[1]);
        match &mut parameter.kind {
            Type::Slice { is_const, .. } => *is_const = written.contains("const "),
            Type::Pointer { is_const, is_reference, .. } => {
                (*is_const, *is_reference) = (written.contains("const "), written.starts_with('*'));
            }
            _ => {}
        }
    }
}
