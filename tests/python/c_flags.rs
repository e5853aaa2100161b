//! What a build's own `CC`, `CFLAGS` and the like do to its extensions.

use crate::common::{Sandbox, lacks};
use crate::{ANSWER, build, one_program};

fn checked(builds: &str) -> Sandbox {
    let builds = format!("build = [{builds}, {{ name = 'cpython', toolchain = 'cpython' }}]");
    let sandbox = one_program(ANSWER, &builds);
    sandbox.run("--suite . --check").exits(0);
    sandbox
}

fn c_flags(sandbox: &Sandbox, name: &str) -> Vec<String> {
    serde_json::from_value(build(sandbox, name)["python"]["c_flags"].take()).unwrap()
}

#[test]
fn a_builds_flags_are_added_to_the_interpreters() {
    if lacks("python3") || lacks("c++") {
        return;
    }
    let sandbox = checked(
        "{ name = 'plain', toolchain = 'cython' },
         { name = 'c', toolchain = 'cython', env = { CFLAGS = '-fno-ident' } },
         { name = 'c++', toolchain = 'cython', flags = ['-+'], env = { CXXFLAGS = '-fno-ident' } }",
    );
    let expected = [c_flags(&sandbox, "plain"), vec!["-fno-ident".into()]].concat();
    assert!(expected[0].starts_with("-O") && expected.contains(&"-DNDEBUG".into()), "{expected:?}");
    assert_eq!(c_flags(&sandbox, "c"), expected);
    assert_eq!(c_flags(&sandbox, "c++"), expected);
}

#[test]
fn a_builds_compiler_and_flags_override_those_of_its_toolchain() {
    if lacks("python3") || lacks("clang-19") {
        return;
    }
    let env = "env = { CC = 'clang-19', CFLAGS = '-O1', LDFLAGS = '-Wl,-soname,marked' }";
    let sandbox = checked(&format!(
        "{{ name = 'mypyc', toolchain = 'mypyc', {env} }}, {{ name = 'by', toolchain = 'by', {env} }}"
    ));
    for name in ["mypyc", "by"] {
        let flags = c_flags(&sandbox, name);
        assert!(flags[0] == "-O1" && flags.contains(&"-DNDEBUG".into()), "{name}: {flags:?}");
        let path = build(&sandbox, name)["artefacts"][0]["path"].take();
        let extension = std::fs::read(path.as_str().unwrap()).unwrap();
        let extension = String::from_utf8_lossy(&extension);
        assert!(
            extension.contains("clang version 19") && extension.contains("\0marked\0"),
            "{name}"
        );
    }
}

#[test]
fn flags_that_reach_no_compiler_are_refused() {
    if lacks("python3") {
        return;
    }
    let manifest = "
build = [{ name = 'idle', toolchain = 'idle', env = { CFLAGS = '-O1' } }, { name = 'cpython', toolchain = 'cpython' }]
toolchain.idle = { compile = [['true']], output = 'extension' }";
    let outcome = one_program(ANSWER, manifest).run("--suite . --check");
    outcome.exits(1).prints("its `CFLAGS` had no effect");
}
