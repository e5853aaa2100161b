//! The options that a run shares with `init`: how source files are compiled, and what data they get.

use clap::Args;
use indexmap::IndexSet;

use super::values;
use crate::infer::{Given, Hints};
use crate::selection::Compilers;

#[derive(Args)]
pub(crate) struct CompilerOptions {
    /// Replaces the C columns with COMMAND -O2 and COMMAND -O3. Repeatable
    #[arg(long, value_name = "COMMAND")]
    cc: Vec<String>,
    /// The same for the C++ columns
    #[arg(long, value_name = "COMMAND")]
    cxx: Vec<String>,
    /// Replaces the Rust columns with this compiler, or rustup toolchain. Repeatable
    #[arg(long, value_name = "COMMAND")]
    rustc: Vec<String>,
    /// A column with these flags for each compiler; `c:-O3` is for one language. Repeatable
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true)]
    flags: Vec<String>,
}

#[derive(Args)]
pub(crate) struct DataOptions {
    /// The length of inferred arrays. Repeatable, for a row each
    #[arg(long, value_name = "N", value_parser = values::len)]
    len: Vec<usize>,
    /// An inferred parameter's value: a number, LOW..HIGH, or @FILE for an array. Repeatable
    #[arg(long, value_name = "NAME=VALUE", value_parser = values::argument)]
    arg: Vec<(String, Given)>,
}

impl CompilerOptions {
    pub fn compilers(&self) -> Compilers {
        let Self { cc, cxx, rustc, flags } = self;
        Compilers { c: cc.clone(), cxx: cxx.clone(), rust: rustc.clone(), flag_sets: flags.clone() }
    }
}

impl DataOptions {
    pub fn hints(&self) -> Hints {
        let lens = IndexSet::<usize>::from_iter(self.len.iter().copied());
        Hints { lens: Vec::from_iter(lens), arguments: self.arg.iter().cloned().collect() }
    }
}
