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
const GOLD_CANNOT_SORT: &str = "--sort-section=alignment: must take";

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
    let patterns: String = exports.iter().map(|symbol| pattern_for(symbol) + "; ").collect();
    fs_err::write(work.join("exports.map"), format!("{{ global: {patterns}local: *; }};\n"))?;
    // This pulls kernels out of archives, and saves the padding from --gc-sections.
    let kept = [PADDING].into_iter().chain(exports.iter().map(String::as_str));
    fs_err::write(
        work.join("keep.txt"),
        String::from_iter(kept.map(|it| format!("-u \"{it}\"\n"))),
    )?;
    let driver = driver(job, recipe, prepared)?;

    let mut images = Vec::new();
    for offset in offsets {
        let (padding, image) = (format!("padding{offset}.s"), format!("kernels+{offset}.so"));
        fs_err::write(work.join(&padding), padding_source(*offset))?;
        let mut command = driver.clone();
        command.extend(["-shared", "-o", &image, "-Wl,@keep.txt", &padding].map(str::to_owned));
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
        command.extend(job.training_files().iter().flat_map(|files| files.link()).cloned());
        command.extend(["-Wl,--as-needed", "-lm"].map(str::to_owned));
        let mut linked = prepared.runner.run_in_folder(&command);
        if linked.as_ref().is_err_and(|error| error.to_string().contains(GOLD_CANNOT_SORT)) {
            prepared.runner.commands.pop();
            command.retain(|word| !word.contains("--sort-section"));
            linked = prepared.runner.run_in_folder(&command);
        }
        linked.map_err(explained)?;
        images.push(work.join(image));
    }
    Ok(images)
}

/// Whether the link generates code, as it does under a C compiler's link-time optimisation.
pub(super) fn compiles(recipe: &Recipe, prepared: &Prepared) -> Result<bool> {
    let pattern = recipe.links.as_ref().and_then(|links| links.compiles.as_ref());
    let Some(pattern) = pattern else { return Ok(false) };
    let pattern = recipe.pattern("links", pattern)?;
    Ok(prepared.flags.iter().chain(&prepared.compiler.command).any(|flag| pattern.is_match(flag)))
}

/// The command that links. It gets no compile flags unless it generates code, and never
/// -ffast-math, which would change the floating-point mode on loading.
fn driver(
    job: &Job,
    recipe: &Recipe,
    Prepared { compiler, flags, .. }: &Prepared,
) -> Result<Vec<String>> {
    let build = &job.column.build;
    let own =
        build.linker.as_ref().map(|linker| linker.words(build.origin.folder())).transpose()?;
    if let Some(links) = &recipe.links {
        let (when, with) =
            (recipe.pattern("links", &links.when)?, recipe.pattern("links", &links.with)?);
        if flags.iter().chain(&compiler.command).any(|flag| when.is_match(flag)) {
            let flags = flags.iter().filter(|flag| with.is_match(flag)).cloned();
            return Ok(own
                .unwrap_or_else(|| compiler.command.clone())
                .into_iter()
                .chain(flags)
                .collect());
        }
    }
    Ok(own.unwrap_or_else(|| vec!["cc".to_owned()]))
}

/// lld rejects a version script that names a symbol which is absent, but not a pattern for one.
fn pattern_for(symbol: &str) -> String {
    let is_plain = symbol.chars().all(|it| it.is_ascii_alphanumeric() || "_.$".contains(it));
    match symbol.char_indices().next_back() {
        Some((at @ 1.., last)) if is_plain => format!("{}[{last}]", &symbol[..at]),
        _ => format!("\"{symbol}\""),
    }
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
    // These characters would break the linker's files. Such a kernel is reported as missing.
    symbols.retain(|symbol| !symbol.contains(['"', ';', '\\']));
    symbols
}

/// The padding starts on a cache line and is never empty, so the linker treats every offset alike.
///
/// A function that is aligned to 64 bytes would absorb the padding for all that follow it. So a
/// toolchain may have the linker sort functions by alignment, largest first, and the padding has a
/// piece to go before those of each alignment. Hot functions are placed apart, and need their own.
fn padding_source(offset: usize) -> String {
    let mut source = format!(
        ".data\n.balign 8\n.globl {PADDING}\n{PADDING}:\n.weak {TLS_MARKER}\n.quad {TLS_MARKER}\n"
    );
    for group in [".text.hot", ".text"] {
        for (alignment, bytes) in [(64, 0), (32, offset / 32 * 32), (16, offset % 32)] {
            // The reference from the data saves the piece from --gc-sections.
            source += &format!(
                ".section {group}.{PADDING}{alignment},\"ax\"\n.balign {alignment}\n1:\n.skip {}\n.data\n.quad 1b\n",
                64 + bytes
            );
        }
    }
    source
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
