//! `unchanged` needs more than the kernel's own code to be the same.

use crate::common::{Outcome, Sandbox, lacks};
use crate::kept::{AGAINST, MANIFEST, SAVE, SOURCE, sandbox, saved, verdicts};

fn library(sandbox: &Sandbox, source: &str) {
    let mut cc = sandbox.write("extra.c", source).prepared("cc");
    Outcome::of(cc.args(["-shared", "-fPIC", "extra.c", "-o", "libextra.so"])).exits(0);
}

#[test]
fn a_constructor_is_part_of_every_kernel() {
    let tuning = "#include <malloc.h>\n__attribute__((constructor)) static void tune(void) { mallopt(M_TRIM_THRESHOLD, 1 << 30); }";
    let sandbox = saved(MANIFEST, &format!("{SOURCE}{tuning}"));
    sandbox
        .write("mine.c", format!("int unused(void) {{ return 1; }}{SOURCE}{tuning}"))
        .run(AGAINST)
        .exits(0);
    sandbox.write("mine.c", SOURCE).run(AGAINST).exits(3);
    assert_eq!(verdicts(&sandbox), ["undecided"; 2]);
}

#[test]
fn a_saved_build_preloads_the_library_that_it_was_saved_with() {
    let source = SOURCE.replace("long s = 0", r#"long s = (long)getenv("ABSENT")"#);
    let replacement = |value: u8| {
        format!(
            "#include <string.h>\nchar *getenv(const char *name) {{ return (char *)(strcmp(name, \"ABSENT\") ? 0L : {value}L); }}"
        )
    };
    for is_inherited in [false, true] {
        let declared = if is_inherited { "" } else { "env.LD_PRELOAD = '{dir}/libextra.so'" };
        let sandbox = sandbox(&format!("{MANIFEST}{declared}"), &source);
        let run = |arguments: &str| {
            let mut command = sandbox.command();
            command.envs(is_inherited.then(|| ("LD_PRELOAD", sandbox.path("libextra.so"))));
            Outcome::of(command.args(arguments.split(' ')))
        };
        // The harness needs the real `getenv` for everything else.
        let library = |value| {
            let real = "#define _GNU_SOURCE\n#include <dlfcn.h>\n";
            let passing_on = r#"(long)((char *(*)(const char *))dlsym(RTLD_NEXT, "getenv"))(name)"#;
            library(
                &sandbox,
                &(real.to_owned() + &replacement(value).replacen("0L", passing_on, 1)),
            );
        };
        library(1);
        run(SAVE).exits(0);
        run(AGAINST).exits(0);
        library(2);
        run(AGAINST).exits(1).prints("different answer: sum");
    }
}

#[test]
fn a_changed_library_that_is_opened_later_is_not_comparable() {
    for closing in ["", "dlclose(library);"] {
        let sandbox = Sandbox::new();
        let opening = format!(
            r#"void *library = dlopen("{}", RTLD_NOW); {closing} long s = !library;"#,
            sandbox.path("libextra.so").display()
        );
        sandbox.write("mine.toml", MANIFEST);
        sandbox.write(
            "mine.c",
            format!("#include <dlfcn.h>{}", SOURCE.replace("long s = 0;", &opening)),
        );
        library(&sandbox, "int version = 1;");
        sandbox.run(SAVE).exits(0);
        sandbox.run(AGAINST).exits(0);
        library(&sandbox, "int version = 2;");
        sandbox.run(AGAINST).exits(3).prints("the kept build loads libextra.so, which has changed");
    }
}

#[test]
fn the_same_rust_in_another_folder_is_unchanged() {
    if lacks("cargo") {
        return;
    }
    let counting = "pub fn count(x: &[i32]) -> i64 {
        let mut seen = std::collections::HashMap::new();
        x.iter().for_each(|&at| *seen.entry(format!(\"{}\", x[at as usize])).or_insert(0) += 1);
        seen.len() as i64
    }";
    let export = "#[no_mangle] pub unsafe extern \"C\" fn sum(x: *const i32, n: usize) -> i64 { count(std::slice::from_raw_parts(x, n)) }";
    let package =
        |name| format!("[package]\nname = '{name}'\nversion = '0.1.0'\nedition = '2021'\n");
    let builds = "[[build]]\nname = 'crate'\ntoolchain = 'cargo'\nsources = ['top/Cargo.toml']\n\
                  [[build]]\nname = 'file'\ntoolchain = 'rustc'\nsources = ['file.rs']\n";
    let sandbox = Sandbox::new();
    for folder in ["one", "another folder"] {
        let write = |name: &str, text: &str| sandbox.write(&format!("{folder}/{name}"), text);
        write("mine.toml", &(MANIFEST.split("[[build]]").next().unwrap().to_owned() + builds));
        write("top/Cargo.toml", &(package("top") + "[dependencies]\nbelow.path = '../below'"));
        write("top/src/lib.rs", &format!("use below::count; {export}"));
        write("below/Cargo.toml", &package("below"));
        write("below/src/lib.rs", counting);
        write("file.rs", &format!("{counting} {export}"));
    }
    sandbox.run("--suite one/mine.toml --kernel sum --check --save-builds base").exits(0);
    sandbox.run("--suite 'another folder/mine.toml' --kernel sum --check --against base").exits(0);
    assert_eq!(verdicts(&sandbox), ["unchanged"; 2]);
}
