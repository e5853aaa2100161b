//! The plain loop for a file's `src` and `tgt`, on the data that `yardstick init` inferred.
//!
//! The loop is in C and calls each function directly, with no adapter between. That relies on C++,
//! Rust and Zig passing numbers and pointers as C does on x86-64, and a slice as two arguments.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::calls::c_type;
use super::data::Random;
use super::figures::{Ratio, Times};
use super::manifest::{Array, Manifest};
use super::program::{padding, tool};
use super::{LINE_OFFSETS, SETTLING, TIMED};
use crate::lab::{Lab, ROOT, output_of};

const SIDES: [&str; 2] = ["src", "tgt"];
/// The most that is restored at once for several calls. It fits in the first-level cache.
const BATCH_BYTES: usize = 16 * 1024;
/// A call whose arrays are all this small may take less time than a reading of the clock.
const SMALL_BYTES: usize = 256;

/// An array, as the loop loads it from a file of its name.
struct Input {
    name: String,
    array: Array,
    /// If all arrays are small, a written one is repeated so that many calls are timed together.
    copies: usize,
}

/// The time of `tgt` over that of `src`, from `runs` processes of each at each code offset.
pub fn ratio(
    lab: &Lab,
    source: &Path,
    flags: &[String],
    manifest: &Manifest,
    runs: usize,
) -> Result<Ratio> {
    let folder = manifest.path.parent().context("the manifest has no folder")?;
    let text = fs_err::read_to_string(source)?;
    let extension = source.extension().unwrap_or_default().to_string_lossy();
    let (header, inputs) = call_header(manifest, &slices(&text))?;
    fs_err::write(folder.join("call.h"), header)?;
    compile(text, &extension, flags, folder)?;
    SIDES.into_iter().try_for_each(|side| link(side, folder))?;

    let mut times = Times::default();
    for repeat in 0..runs * LINE_OFFSETS {
        let mut random = Random(repeat as u64);
        for Input { name, array, copies } in &inputs {
            fs_err::write(folder.join(name), array.contents(&mut random)?.repeat(*copies))?;
        }
        // The order alternates between repeats, and between the repeats of one offset.
        let mut sides = SIDES;
        sides.rotate_left((repeat + repeat / LINE_OFFSETS) % 2);
        for side in sides {
            let mut command = lab.pinned(executable(folder, side, repeat % LINE_OFFSETS));
            // These functions keep no state, so they need less time than other kernels.
            command.args([SETTLING / 5, TIMED / 3].map(|time| time.as_nanos().to_string()));
            let output = output_of(command.arg(repeat.to_string()).current_dir(folder))?;
            times.0.entry(side.to_owned()).or_default().push(output.trim().parse()?);
        }
    }
    Ok(times.ratio("tgt", "src"))
}

/// For each parameter of a Rust or Zig `src`, whether it is a slice. C and C++ give an empty list.
fn slices(text: &str) -> Vec<bool> {
    let parameters = text.split_once("fn src(").and_then(|(_, rest)| rest.split_once(')'));
    let is_slice = |parameter: &str| {
        let parameter = parameter.trim();
        parameter.contains("[]") || parameter.ends_with(']') && !parameter.contains(';')
    };
    parameters.map_or(Vec::new(), |(parameters, _)| parameters.split(',').map(is_slice).collect())
}

/// The `call.h` that `loop.c` includes, and the arrays that it loads.
fn call_header(manifest: &Manifest, slices: &[bool]) -> Result<(String, Vec<Input>)> {
    let kernel = manifest.kernels.first().context("the manifest has no kernel")?;
    // The manifest lists the lengths of slices after the function's own parameters.
    let count = if slices.is_empty() { kernel.args.len() } else { slices.len() };
    let small = manifest.data.values().all(|array| array.set_bytes() <= SMALL_BYTES);
    let (mut globals, mut prepare, mut turns) = (String::new(), String::new(), 1);
    let (mut arguments, mut inputs) = (Vec::<(String, String)>::new(), Vec::new());
    for (position, (kind, value)) in kernel.args.iter().flatten().take(count).enumerate() {
        let Some(data) = value.as_str() else {
            arguments.push((c_type(kind), value.to_string()));
            continue;
        };
        let mut array = manifest.data.get(data).context("an argument names no data")?.clone();
        let (name, sets, set_bytes) =
            (format!("data_{data}"), array.set_count(), array.set_bytes());
        let copies =
            if small && kind == "inout" { (BATCH_BYTES / array.total_bytes()).max(1) } else { 1 };
        let (element, len, sets) = (c_type(&array.element), array.len, sets * copies);
        let set = format!("({element} *)({name} + turn % {sets} * {set_bytes})");
        let length = ("size_t".to_owned(), len.to_string());
        arguments.push(match kind.as_str() {
            "len" => length.clone(),
            "end" => ("void *".to_owned(), format!("{set} + {len}")),
            "value" => {
                // Scalars lie side by side, as they would in a program.
                (array.len, array.sets) = (sets, None);
                (element.clone(), format!("(({element} *){name})[turn % {sets}]"))
            }
            _ => ("void *".to_owned(), set),
        });
        arguments.extend((slices.get(position) == Some(&true)).then_some(length));
        let load = match kind.as_str() {
            "len" | "end" => continue,
            "in" | "value" => format!("load({name:?}, {})", array.total_bytes()),
            _ => format!("load_written({name:?}, {sets}, {set_bytes})"),
        };
        globals += &format!("static char *{name};\n");
        prepare += &format!("{name} = {load};\n");
        turns = turns.max(sets / copies);
        inputs.push(Input { name, array, copies });
    }
    let (types, values): (Vec<_>, Vec<_>) = arguments.into_iter().unzip();
    let header = format!(
        "#define TURNS {turns}\n#define BATCH_BYTES {BATCH_BYTES}\n{globals}void FUNCTION({});\n\
         static void prepare(void) {{\n{prepare}}}\n\
         static inline void call(uint64_t turn) {{ FUNCTION({}); }}\n",
        types.join(", "),
        values.join(", ")
    );
    Ok((header, inputs))
}

/// Compiles the case on its own to `case.o`, which exports the symbols `src` and `tgt`.
fn compile(mut text: String, extension: &str, flags: &[String], folder: &Path) -> Result<()> {
    let (compiler, options) = match extension {
        "rs" => {
            text = text.replace("#[unsafe(no_mangle)]\n", "");
            text = text.replace("pub fn ", "#[unsafe(no_mangle)]\npub fn ");
            ("rustc", "--crate-type=staticlib -o case.o")
        }
        "zig" => {
            // Zig compiles only what is used.
            text += "export const kept = [_]*const anyopaque{ &src, &tgt };\n";
            ("zig", "build-obj -femit-bin=case.o")
        }
        "cpp" => ("c++", "-c -o case.o"),
        _ => ("cc", "-c -o case.o"),
    };
    let file = format!("case.{extension}");
    fs_err::write(folder.join(&file), text)?;
    output_of(tool(compiler, folder).args(options.split(' ')).args(flags).arg(file))?;
    if matches!(extension, "cpp" | "zig") {
        let symbols = output_of(tool("nm", folder).args(["--format=just-symbols", "case.o"]))?;
        for side in SIDES {
            let is_side = |symbol: &&str| {
                symbol.starts_with(&format!("_Z3{side}")) || *symbol == format!("case.{side}")
            };
            // A function that Zig exports already has its name.
            if !symbols.lines().any(|symbol| symbol == side) {
                let symbol = symbols.lines().find(is_side).context("a function has no symbol")?;
                let rename = format!("--redefine-sym={symbol}={side}");
                output_of(tool("objcopy", folder).args([
                    &rename,
                    "--globalize-symbol",
                    side,
                    "case.o",
                ]))?;
            }
        }
    }
    Ok(())
}

fn executable(folder: &Path, side: &str, offset: usize) -> PathBuf {
    folder.join(format!("{side}{offset}"))
}

/// Links one side's loop once for each offset of the case's code within a cache line.
fn link(side: &str, folder: &Path) -> Result<()> {
    let mut compiler = tool("cc", folder);
    // The loop is kept within one cache line, so that its own place costs both sides the same.
    compiler.args(["-O2", "-falign-loops=64", "-I.", "-c", &format!("-DFUNCTION={side}")]);
    output_of(compiler.arg(Path::new(ROOT).join("bench/inferred/loop.c")))?;
    for offset in 0..LINE_OFFSETS {
        fs_err::write(folder.join("padding.s"), padding(&mut Random(offset as u64), offset))?;
        let mut linker = tool("c++", folder);
        linker.args(["loop.o", "padding.s", "case.o", "-Wl,--strip-debug", "-o"]);
        output_of(linker.arg(executable(folder, side, offset)))?;
    }
    Ok(())
}
