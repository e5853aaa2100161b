//! Links the same code several times, behind different amounts of padding.

use std::path::PathBuf;

use anyhow::Result;
use indexmap::IndexSet;

use super::{Job, Prepared};
use crate::suite::{Recipe, Source};

/// Bytes of padding before a build's code: each offset in a cache line where a function can start.
pub(crate) const OFFSETS: [usize; 4] = [0, 16, 32, 48];

/// An undefined weak symbol. A worker reuses its relocation to place thread-local variables.
pub(crate) const TLS_MARKER: &str = "yardstick_thread_locals";

const PADDING: &str = "yardstick_padding";

pub(crate) fn at_offsets(
    job: &Job,
    recipe: &Recipe,
    prepared: &mut Prepared,
    objects: &[PathBuf],
    offsets: &[usize],
) -> Result<Vec<PathBuf>> {
    let build = &job.column.build;
    let work = prepared.runner.folder().to_owned();
    let exports = exports(job, recipe);
    let quoted: String = exports.iter().map(|symbol| format!("\"{symbol}\"; ")).collect();
    fs_err::write(work.join("exports.map"), format!("{{ global: {quoted}local: *; }};\n"))?;
    // EXTERN pulls kernels out of archives, and saves the padding from --gc-sections.
    fs_err::write(
        work.join("keep.ld"),
        format!("EXTERN({PADDING} {PADDING}_data {})\n", quoted.replace(';', "")),
    )?;

    let mut images = Vec::new();
    for offset in offsets {
        let (padding, image) = (format!("padding{offset}.s"), format!("kernels+{offset}.so"));
        fs_err::write(work.join(&padding), padding_source(*offset))?;
        let mut command = match &build.linker {
            Some(linker) => linker.words(build.origin.folder())?,
            None => vec!["cc".to_owned()],
        };
        // No compile flags: linking with -ffast-math would change the floating-point mode on load.
        command.extend(["-shared", "-o", &image, "keep.ld", &padding].map(str::to_owned));
        command.extend(objects.iter().map(|object| object.display().to_string()));
        command.extend(
            [
                "-Wl,-Bsymbolic,--gc-sections,--version-script=exports.map",
                "-Wl,-z,defs,-z,text,-z,noexecstack",
            ]
            .map(str::to_owned),
        );
        command.extend(
            build
                .in_folder(&build.libraries)
                .iter()
                .flat_map(|library| library_arguments(job, library)),
        );
        command.extend(build.in_folder(&build.link));
        command.extend(prepared.placeholders.step(&recipe.link));
        command.extend(["-Wl,--as-needed", "-lm"].map(str::to_owned));
        prepared.runner.run(&command).map_err(explained)?;
        images.push(work.join(image));
    }
    Ok(images)
}

/// The symbols of every kernel, selected or not, so that a filter does not change the layout.
fn exports(job: &Job, recipe: &Recipe) -> IndexSet<String> {
    let build = &job.column.build;
    let kernels = job.kernel.map_or(&job.suite.manifest.kernel[..], std::slice::from_ref);
    let mut symbols: IndexSet<String> = recipe.empty.iter().cloned().collect();
    for kernel in kernels {
        let symbol = build.symbol(kernel);
        symbols.insert(symbol.to_owned());
        symbols.extend(recipe.repeat_symbol(symbol));
        symbols.extend(
            kernel.hooks().into_iter().flatten().map(|hook| build.hook_symbol(hook).to_owned()),
        );
    }
    for array in &job.suite.arrays {
        if let Source::Generate(function) = &array.source {
            symbols.insert(build.hook_symbol(function).to_owned());
        }
    }
    // A quote or semicolon would break the linker scripts. Such a kernel is reported as missing.
    symbols.retain(|symbol| !symbol.contains(['"', ';']));
    symbols
}

/// The padding starts on a cache line and is never empty, so the linker treats every offset alike.
fn padding_source(offset: usize) -> String {
    let code = format!(".text\n.balign 64\n.globl {PADDING}\n{PADDING}:\n.skip {}\n", 64 + offset);
    let data = format!(".data\n.balign 8\n.globl {PADDING}_data\n{PADDING}_data:\n");
    format!("{code}{data}.weak {TLS_MARKER}\n.quad {TLS_MARKER}\n")
}

fn library_arguments(job: &Job, library: &str) -> Vec<String> {
    let folder = job.column.build.origin.folder();
    let path = folder.join(library);
    // Link the library even if nothing refers to it, since it may define the kernel itself.
    let mut arguments = vec!["-Wl,--no-as-needed".to_owned()];
    if library.contains('/') || path.is_file() {
        let beside = path.with_file_name("").display().to_string();
        arguments.extend([
            path.display().to_string(),
            "-Xlinker".into(),
            format!("-rpath={beside}"),
        ]);
    } else {
        arguments.push(format!("-l{library}"));
    }
    arguments
}

fn explained(error: anyhow::Error) -> anyhow::Error {
    let printed = format!("{error:#}");
    if ["recompile with -fPIC", "read-only segment has dynamic relocations"]
        .iter()
        .any(|sign| printed.contains(sign))
    {
        error.context(
            "its code is not position-independent, so it cannot go into a shared object; \
             compile it with -fPIC or its equivalent, and link shared libraries in place of static ones",
        )
    } else if printed.starts_with("cannot run cc ") {
        error.context("linking needs a C compiler named `cc`; install gcc or clang")
    } else {
        error
    }
}
