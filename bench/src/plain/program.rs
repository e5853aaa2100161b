//! Builds one kernel and its loop into an ordinary program, as a user would without yardstick.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};

use super::data::Random;
use super::manifest::Build;
use super::{Case, LINE_OFFSETS, calls};
use crate::lab::{ROOT, output_of};

/// The objects that each build compiled to, by suite and build, since its kernels share them.
pub type Objects = HashMap<(PathBuf, String), Vec<PathBuf>>;

pub struct Program<'a> {
    pub build: &'a Build,
    /// The working directory of its compilers and of its runs.
    pub folder: PathBuf,
    kind: Kind,
}

enum Kind {
    Native { objects: Vec<PathBuf> },
    Go { files: Vec<PathBuf> },
    Python { module: OsString },
}

/// `PATH`, followed by the folders in which the tests install Go, mypyc and Zig.
pub fn search_path() -> String {
    format!(
        "{}:{ROOT}/target/tools/python/bin:{ROOT}/target/tools/bin",
        std::env::var("PATH").unwrap_or_default()
    )
}

/// The interpreter that mypyc is installed for. Every Python build uses it, in yardstick too.
pub fn python() -> PathBuf {
    let installed = Path::new(ROOT).join("target/tools/python/bin/python3");
    if installed.exists() { installed } else { "python3".into() }
}

fn loop_source(name: &str) -> PathBuf {
    Path::new(ROOT).join("bench/truth/plain").join(name)
}

pub fn tool(program: impl AsRef<Path>, folder: &Path) -> Command {
    let mut command = Command::new(program.as_ref());
    command.current_dir(folder).env("PATH", search_path());
    command
}

/// Assembly that moves the next object to a random cache line, and the repeat's offset within it.
pub fn padding(random: &mut Random, repeat: usize) -> String {
    let bytes = 64 * (1 + random.below(64)) + 16 * (repeat % LINE_OFFSETS);
    format!(".text\n.p2align 6\n.skip {bytes}\n.section .note.GNU-stack\n")
}

impl<'a> Program<'a> {
    pub fn compile(
        case: &Case,
        build: &'a Build,
        folder: PathBuf,
        compiled: &mut Objects,
    ) -> Result<Self> {
        build.check_keys(case.kernel)?;
        fs_err::create_dir_all(&folder)?;
        let kind = match build.toolchain.as_str() {
            "cc" | "c++" | "rustc" => native(case, build, &folder, compiled)?,
            "go" => go(case, build, &folder)?,
            "cpython" | "mypyc" => python_module(case, build, &folder)?,
            other => bail!("the plain loop does not support the toolchain `{other}`"),
        };
        Ok(Self { build, folder, kind })
    }

    /// Links the program with its code in a new place, and returns the command line that runs it.
    pub fn place(&self, repeat: usize) -> Result<Vec<OsString>> {
        let executable = self.folder.join("loop");
        match &self.kind {
            Kind::Native { objects } => self.link(objects, repeat, &executable)?,
            Kind::Go { files } => {
                let mut go = tool("go", &self.folder);
                go.args(["build", "-trimpath", &format!("-ldflags=-w -randlayout={}", repeat + 1)]);
                go.args(&self.build.flags).arg("-o").arg(&executable).args(files);
                output_of(go.env("CGO_ENABLED", "0").env("GOAMD64", "v1"))?;
            }
            // The system moves an interpreter and its extensions whenever it starts them.
            Kind::Python { module } => {
                let script = loop_source("plain_loop.py");
                return Ok(vec![python().into(), script.into(), module.clone()]);
            }
        }
        Ok(vec![executable.into()])
    }

    /// Puts each object at a random cache line, and at the repeat's offset within that line.
    fn link(&self, objects: &[PathBuf], repeat: usize, executable: &Path) -> Result<()> {
        let mut random = Random(repeat as u64);
        let mut linker =
            tool(if self.build.toolchain == "c++" { "c++" } else { "cc" }, &self.folder);
        linker.arg("loop.o");
        for (number, object) in objects.iter().enumerate() {
            let file = format!("padding{number}.s");
            fs_err::write(self.folder.join(&file), padding(&mut random, repeat))?;
            linker.arg(file).arg(object);
        }
        linker.args(&self.build.link).args(self.build.libraries.iter().map(|l| format!("-l{l}")));
        output_of(linker.args(["-lm", "-Wl,--strip-debug", "-o"]).arg(executable))?;
        Ok(())
    }
}

fn native(case: &Case, build: &Build, folder: &Path, compiled: &mut Objects) -> Result<Kind> {
    fs_err::write(folder.join("call.h"), calls::in_c(case, build)?)?;
    output_of(tool("cc", folder).args(["-O2", "-I.", "-c"]).arg(loop_source("loop.c")))?;
    let compile = |(number, source): (usize, &PathBuf)| {
        let object = folder.join(format!("kernels{number}"));
        // These are the flags of yardstick's toolchains, less those that a shared object needs.
        let flags = match build.toolchain.as_str() {
            "rustc" => {
                "--crate-type=staticlib --edition=2021 -Copt-level=3 -Ctarget-cpu=x86-64 \
                 -Cpanic=abort -Ccodegen-units=1 -Crelocation-model=pie"
            }
            _ => "-march=x86-64 -c",
        };
        let mut compiler = tool(&build.toolchain, folder);
        compiler.args(flags.split(' ')).args(&build.flags).arg(case.manifest.resolve(source));
        output_of(compiler.arg("-o").arg(&object)).map(|_| object)
    };
    let key = (case.manifest.path.clone(), build.name.clone());
    if !compiled.contains_key(&key) {
        let objects = build.sources.iter().enumerate().map(compile).collect::<Result<_>>()?;
        compiled.insert(key.clone(), objects);
    }
    Ok(Kind::Native { objects: compiled[&key].clone() })
}

fn go(case: &Case, build: &Build, folder: &Path) -> Result<Kind> {
    let mut texts =
        vec![fs_err::read_to_string(loop_source("loop.go"))?, calls::in_go(case, build)?];
    for source in &build.sources {
        // Only a library for C needs these two lines.
        let text = fs_err::read_to_string(case.manifest.resolve(source))?;
        texts.push(text.replace("import \"C\"\n", "").replace("func main() {}\n", ""));
    }
    let write = |(number, text): (usize, &String)| {
        let file = PathBuf::from(format!("part{number}.go"));
        fs_err::write(folder.join(&file), text).map(|()| file)
    };
    Ok(Kind::Go { files: texts.iter().enumerate().map(write).collect::<Result<_, _>>()? })
}

fn python_module(case: &Case, build: &Build, folder: &Path) -> Result<Kind> {
    let source = case.kernel.source.as_ref().context("a Python kernel needs a `source`")?;
    let module = source.file_stem().context("its `source` is no file")?.to_owned();
    let file = Path::new(&module).with_extension("py");
    fs_err::copy(case.manifest.resolve(source), folder.join(&file))?;
    if build.toolchain == "mypyc" {
        output_of(tool(python(), folder).args(["-m", "mypyc"]).args(&build.flags).arg(&file))?;
        // Without its source, the module cannot be interpreted by mistake.
        fs_err::remove_file(folder.join(file))?;
    }
    Ok(Kind::Python { module })
}
