//! `init`: the files of a small working suite, or of a port of an existing one.

use std::path::Path;

use anyhow::{Result, ensure};

use super::header;
use crate::infer::{self, written};
use crate::run::Request;
use crate::suite::manifest::Manifest;
use crate::suite::{BUILT_IN, Kind, unknown};
use crate::workspace::Workspace;

const MANIFEST: &str = "yardstick.toml";
const SCHEMA: &str = "yardstick.schema.json";

/// Each language's name, its file in kernels/starters, and its builds' names and toolchains.
type Language = (&'static str, &'static str, &'static [(&'static str, &'static str)]);
const LANGUAGES: [Language; 7] = [
    ("c", "scale.c", &[("cc -O2", "cc"), ("cc -O3", "cc")]),
    ("c++", "scale.cpp", &[("c++ -O3", "c++")]),
    ("rust", "scale.rs", &[("rust", "rustc")]),
    ("zig", "scale.zig", &[("zig", "zig")]),
    ("go", "scale.go", &[("go", "go")]),
    ("mach", "scale.mach", &[("mach", "mach")]),
    ("python", "squares.py", &[("cpython", "cpython"), ("cython", "cython"), ("mypyc", "mypyc")]),
];

const NATIVE_KERNEL: &str = r#"
[data]
x = { type = "f32", len = 2048, fill = "unit" }
y = { type = "f32", len = 2048 }

# void scale(float a, const float *x, float *y, size_t n)
[[kernel]]
name = "scale"
args = [{ f32 = 1.5 }, { in = "x" }, { out = "y" }, { len = "x" }]
"#;

const PYTHON_KERNEL: &str = r#"reference = "cpython"
display = "speedup"

[[kernel]]
name = "squares"
source = "squares.py"
"#;

const PORT: &str = r#"
[[build]]
name = "mine"
toolchain = "mine"
sources = ["port.c"]
partial = true # a kernel that is not ported yet gets a dash

# Put your compiler's steps here. They may leave an "object", "archive", "assembly" or "library".
[toolchain.mine]
compile = [["cc", "-O1", "-fPIC", "-S", "{sources}", "-o", "{output}"]]
output = "assembly"
version = ["cc", "--version"]
"#;

/// Names and contents, the manifest first.
pub(crate) type Files = Vec<(String, String)>;

/// The JSON Schema of a manifest.
pub(crate) fn schema() -> String {
    format!("{:#}\n", schemars::schema_for!(Manifest).as_value())
}

pub(crate) fn starter(languages: &[String], name: &str, workspace: &Workspace) -> Result<Files> {
    let languages: indexmap::IndexSet<&str> = languages.iter().map(String::as_str).collect();
    let is_python = languages.contains("python");
    ensure!(!is_python || languages.len() == 1, "--lang: a suite is Python or native, not both");
    let mut manifest = opening(name) + if is_python { PYTHON_KERNEL } else { NATIVE_KERNEL };
    let mut sources = Files::new();
    for language in languages {
        let known = LANGUAGES.iter().find(|(name, ..)| *name == language);
        let (_, file, builds) = known.ok_or_else(|| {
            anyhow::anyhow!(
                "--lang: {}",
                unknown("language", language, LANGUAGES.map(|(name, ..)| name))
            )
        })?;
        for (name, toolchain) in *builds {
            manifest += &format!("\n[[build]]\nname = \"{name}\"\ntoolchain = \"{toolchain}\"\n");
            manifest.extend((!is_python).then(|| format!("sources = [\"{file}\"]\n")));
            manifest
                .extend(name.split_once(' ').map(|(_, flag)| format!("flags = [\"{flag}\"]\n")));
        }
        let source = fs_err::read_to_string(
            workspace.data_folder()?.join("../kernels/starters").join(file),
        )?;
        sources.push(((*file).to_owned(), source));
    }
    Ok([vec![(MANIFEST.to_owned(), manifest), (SCHEMA.to_owned(), schema())], sources].concat())
}

/// The manifest that the request's source files stand for, to be written to `folder`.
pub(crate) fn inferred(request: &Request, folder: &Path, workspace: &Workspace) -> Result<Files> {
    let (inference, compilers) = (request.inference(workspace), &request.columns.compilers);
    let suite = infer::files::suite(&request.files, workspace.data_folder()?)?;
    compilers.require_fit(&Vec::from_iter(&suite.manifest.build))?;
    let (suite, entries) = inference.complete(suite)?;
    inference.require_hints_used()?;
    let builds = compilers.apply(suite.manifest.build.clone())?;
    fs_err::create_dir_all(folder)?;
    let manifest = written::manifest(&suite, &builds, &entries, &fs_err::canonicalize(folder)?)?;
    Ok(vec![(MANIFEST.to_owned(), opening(&suite.name) + &manifest), (SCHEMA.to_owned(), schema())])
}

/// A manifest that extends `parent`, with a header of its kernels and an empty port.
pub fn port(parent: &str, name: &str, workspace: &Workspace) -> Result<Files> {
    let request = Request { suites: vec![parent.to_owned()], ..Request::default() };
    let suite = request.load_suites(workspace)?.remove(0);
    ensure!(suite.kind() == Kind::Native, "--from: `{parent}` has no C signatures to port");
    let extends = if BUILT_IN.contains(&parent) {
        parent.to_owned()
    } else {
        suite.files[0].display().to_string()
    };
    Ok(vec![
        (MANIFEST.to_owned(), format!("{}extends = {}\n{PORT}", opening(name), toml::Value::from(extends))),
        (SCHEMA.to_owned(), schema()),
        ("kernels.h".to_owned(), header::of(&suite)),
        ("port.c".to_owned(), "/* Define any of the header's functions, here or in your own language. */\n#include \"kernels.h\"\n".to_owned()),
    ])
}

/// Writes all of the files, or none if any exists.
pub fn write(folder: &Path, files: &Files) -> Result<()> {
    for (name, _) in files {
        let path = folder.join(name);
        ensure!(
            path.symlink_metadata().is_err(),
            "{} exists, so nothing was written",
            path.display()
        );
    }
    fs_err::create_dir_all(folder)?;
    files.iter().try_for_each(|(name, contents)| Ok(fs_err::write(folder.join(name), contents)?))
}

fn opening(name: &str) -> String {
    format!("#:schema ./{SCHEMA}\nname = {}\n", toml::Value::from(name))
}
