//! A crate is built as its owner builds it.

use crate::common::{Outcome, Sandbox, lacks};

/// The kernel answers 7 only if its dependency was compiled with `--cfg shipped`.
fn suite(builds: &str) -> Sandbox {
    let package =
        |name| format!("[package]\nname = '{name}'\nversion = '0.1.0'\nedition = '2021'\n");
    let sandbox = Sandbox::new();
    sandbox
        .write(
            "yardstick.toml",
            format!("kernel = [{{ name = 'answer', returns = 'i32', expect = 7 }}]\n{builds}"),
        )
        .write("top/Cargo.toml", package("top") + "[dependencies]\nbelow.path = 'below'")
        .write("top/build.rs", "fn main() {}")
        .write(
            "top/src/lib.rs",
            "#[no_mangle] pub extern \"C\" fn answer() -> i32 { below::answer() }",
        )
        .write("top/below/Cargo.toml", package("below"))
        .write(
            "top/below/src/lib.rs",
            "#![allow(warnings)] pub fn answer() -> i32 { if cfg!(shipped) { 7 } else { 0 } }",
        )
        .write(
            "top/.cargo/config.toml",
            "build.rustflags = ['--cfg', 'shipped', '-C', 'target-cpu=x86-64-v2']",
        );
    sandbox
}

fn build(name: &str, keys: &str) -> String {
    format!(
        "[[build]]\nname = '{name}'\ntoolchain = 'cargo'\nsources = ['top/Cargo.toml']\n{keys}\n"
    )
}

#[test]
fn its_configuration_applies_and_the_header_shows_what_differs() {
    let builds = [
        build("plain", ""),
        build("fat", "flags = ['-Clto=fat']"),
        build("small", "env.CARGO_PROFILE_RELEASE_OPT_LEVEL = 's'"),
    ];
    suite(&builds.concat())
        .run("--suite . --check")
        .exits(0)
        .prints("-Copt-level=3 --cfg=shipped -Ctarget-cpu=x86-64-v2; ISA")
        .prints("-Ctarget-cpu=x86-64-v2 -Clto=fat")
        .prints("-Copt-level=s");
}

#[test]
fn its_toolchain_file_applies() {
    if lacks("rustup") || lacks("rustc-1.75") {
        return;
    }
    let compiler = which::which("rustc-1.75").unwrap().canonicalize().unwrap();
    let sandbox = suite(&build("pinned", ""));
    let toolchain = compiler.ancestors().nth(2).unwrap();
    sandbox.write("top/rust-toolchain.toml", format!("toolchain.path = {toolchain:?}"));
    // Cargo sets this for the tests that it runs, and it outranks the file.
    let mut command = sandbox.command();
    command.env_remove("RUSTUP_TOOLCHAIN").env_remove("LD_LIBRARY_PATH");
    Outcome::of(command.args(["--suite", ".", "--check"])).exits(0).prints("pinned rustc 1.75");
}

#[test]
fn a_build_chooses_its_package_features_and_profile() {
    let keys =
        "package = 'below'\nfeatures = ['a', 'b']\nno_default_features = true\nprofile = 'tiny'";
    let sandbox = suite(&(build("whole", "package = 'top'") + &build("chosen", keys)));
    let features = "[features]\ndefault = ['wrong']\nwrong = []\na = []\nb = []";
    let workspace = "\n[workspace]\n[profile.tiny]\ninherits = 'release'\nopt-level = 'z'";
    let exported = r#"
        #[cfg(all(feature = "a", feature = "b", not(feature = "wrong")))]
        #[export_name = "answer"] pub extern "C" fn exported() -> i32 { 7 }"#;
    let additions =
        [("below/Cargo.toml", features), ("Cargo.toml", workspace), ("below/src/lib.rs", exported)];
    for (file, more) in additions {
        let file = format!("top/{file}");
        sandbox.write(&file, sandbox.read(&file) + more);
    }
    sandbox
        .run("--suite . --check")
        .exits(0)
        .prints("-Copt-level=z")
        .prints("package below; profile tiny; features a,b; no_default_features true");

    sandbox.write("yardstick.toml", sandbox.read("yardstick.toml").replace("'cargo'", "'rustc'"));
    sandbox.run("--suite . --check").cannot_run("this build's toolchain has no `package`");
}
