//! `init`, `doctor`, `schema` and `completions`.

use std::process::Command;

use crate::common::{Outcome, ROOT, Sandbox, lacks};

#[test]
fn init_writes_a_working_suite_and_never_overwrites() {
    let sandbox = Sandbox::new();
    sandbox.run("init 'my \"suite\"' --lang c,c++ --lang rust").exits(0).prints("--suite");
    sandbox.run("--suite 'my \"suite\"' --check").exits(0).prints("scale = = = =");
    sandbox.write("other/scale.c", "mine").run("init other").cannot_run("nothing was written");
    assert!(!sandbox.path("other/yardstick.toml").exists());
    sandbox.run("init third --lang rsut").cannot_run("did you mean `rust`?");
}

#[test]
fn init_starts_zig_and_go_and_go_is_not_charged_for_cgo() {
    if lacks("zig") || lacks("go") {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.run("init 'a b' --lang zig,go").exits(0);
    sandbox.run("--suite 'a b' --rounds 1").exits(0).prints("vs zig");
    sandbox
        .write("a b/scale.go", sandbox.read("a b/scale.go").replace("//export scale_repeat", ""));
    sandbox.write("a b/yardstick.toml", sandbox.read("a b/yardstick.toml").replace("2048", "1"));
    sandbox
        .run("--suite 'a b' --rounds 1")
        .exits(1)
        .prints("the cost of entering its language from C");
}

#[test]
fn a_port_starts_empty_and_its_header_matches_the_stock_c() {
    let sandbox = Sandbox::new();
    sandbox.run("init port --from codegen").exits(0);
    sandbox
        .run("--suite port --check --build mine --build 'cc -O2'")
        .exits(0)
        .prints("the port is partial");
    let stock = ["array_loops", "general", "idioms"].map(|group| format!("{ROOT}/c/{group}.c"));
    Outcome::of(
        Command::new("cc")
            .args(["-fsyntax-only", "-Werror", "-Wmissing-prototypes", "-include"])
            .arg(sandbox.path("port/kernels.h"))
            .args(stock),
    )
    .exits(0);
}

#[test]
fn the_schema_accepts_every_built_in_manifest_and_no_typo() {
    if lacks("check-jsonschema") {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox
        .write("schema.json", sandbox.run("schema").exits(0).stdout)
        .write("typo.toml", "[[kernel]]\nname = 'k'\nretruns = 'u8'");
    let check = |files: Vec<std::path::PathBuf>| {
        Outcome::of(
            Command::new("check-jsonschema")
                .arg("--schemafile")
                .arg(sandbox.path("schema.json"))
                .args(files),
        )
    };
    let names = yardstick::suite::BUILT_IN.iter().chain(&["toolchains"]);
    check(names.map(|name| format!("{ROOT}/data/{name}.toml").into()).collect()).exits(0);
    check(vec![sandbox.path("typo.toml")]).exits(1).prints("retruns");
}

#[test]
fn bash_completes_an_option() {
    let sandbox = Sandbox::new();
    sandbox.write("script", sandbox.run("completions bash").exits(0).stdout);
    let ask = ". ./script; COMP_WORDS=(yardstick --fil); COMP_CWORD=1; _yardstick yardstick --fil yardstick; echo $COMPREPLY";
    Outcome::of(Command::new("bash").args(["-c", ask]).current_dir(sandbox.path(".")))
        .exits(0)
        .prints("--filter");
}

#[test]
fn doctor_gives_versions_and_remedies() {
    let outcome = Outcome::of(Sandbox::new().command().arg("doctor").env("ZIG", "no-such-zig"));
    outcome
        .exits(0)
        .prints("rustc rustc 1.")
        .prints("zig not found Install Zig")
        .prints("for frames2py")
        .prints("virtual machine");
}
