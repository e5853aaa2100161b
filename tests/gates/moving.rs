//! A library that is moved within its pages must still work.

use std::collections::HashSet;
use std::process::Command;

use yardstick::arch::write_shifted;

use crate::common::{Outcome, Sandbox};

/// One of each thing that holds an address.
const LIBRARY: &str = r#"
#include <cstdlib>
#include <stdexcept>
static long one() { return 1; }
long (*volatile pointer)() = one;
const char *volatile text = "20";
long constructed = atol("300");
thread_local long local = 4000;
static volatile long zeros[5000];
alignas(256) static volatile char aligned[1] = {1};
static void *choose() asm("choose");
static void *choose() { return (void *)one; }
long chosen() __attribute__((ifunc("choose")));
__attribute__((noinline)) static void fail() { throw std::runtime_error("50000"); }
extern "C" long all() {
    char *volatile address = (char *)aligned;
    try { fail(); } catch (const std::exception &error) {
        return pointer() + atol(text) + constructed + local + atol(error.what()) + zeros[4999] + (long)address % 256 + 600000 * chosen();
    }
    return 0;
}
"#;

const LOADER: &str = r#"
#include <dlfcn.h>
#include <stdio.h>
int main(int count, char **paths) {
    for (int i = 1; i < count; i++) {
        void *library = dlopen(paths[i], RTLD_NOW);
        if (!library) return puts(dlerror()), 1;
        long (*all)(void) = dlsym(library, "all");
        printf("%ld %ld\n", all(), (long)all % 4096);
    }
}
"#;

#[test]
fn every_place_gives_the_same_answer() {
    let sandbox = Sandbox::new();
    sandbox.write("all.cc", LIBRARY).write("load.c", LOADER);
    let output =
        |command: &mut Command| Outcome::of(command.current_dir(sandbox.path(""))).exits(0).stdout;
    output(Command::new("c++").args(["-O1", "-shared", "-fPIC", "all.cc", "-o", "all.so"]));
    output(Command::new("cc").args(["load.c", "-o", "load", "-ldl"]));
    let library = std::fs::read(sandbox.path("all.so")).unwrap();
    let moved = |choice| {
        let name = format!("./{choice}.so");
        let file = std::fs::File::create(sandbox.path(&name)).unwrap();
        write_shifted(&library, choice, &file).unwrap();
        name
    };
    let printed = output(Command::new(sandbox.path("load")).args((0..16).map(moved)));
    let (answers, places): (HashSet<_>, HashSet<_>) =
        printed.lines().map(|line| line.split_once(' ').unwrap()).unzip();
    assert_eq!((answers, places.len()), (["654321"].into(), 16));
}
