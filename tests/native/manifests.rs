//! Manifests as people write and save them.

use crate::{SCALE, SCALE_KERNEL, c_build, suite};

#[test]
fn each_mistake_is_named_with_its_line() {
    let sandbox = suite(SCALE_KERNEL, SCALE);
    let sound = sandbox.read("s.toml");
    for (right, wrong, message) in [
        ("args =", "argz =", "s.toml:8: unknown key `argz`; did you mean `args`?"),
        ("in = \"x\"", "in = \"xx\"", "s.toml:8: unknown array `xx`; did you mean `x`?"),
        ("\"unit\"", "\"unti\"", "s.toml:3: unknown fill `unti`; did you mean `unit`?"),
        ("\"f32\"", "\"float\"", "s.toml:3: unknown word `float`"),
        ("\"cc\"", "\"rust\"", "s.toml:12: unknown toolchain `rust`; did you mean `rustc`?"),
        ("k.c", "gone.c", "s.toml:13: there is no"),
        ("\"two\"", "\"one\"", "a second build is named `one`"),
        ("\"two\"", "\"control\"", "choose another name"),
        ("out = \"y\"", "scratch = \"y\"", "has nothing to check"),
        ("out = \"y\"", "out = \"x\"", "use `inout`"),
        ("f32 = 1.5", "u8 = 256", "u8 cannot hold 256"),
        ("f32 = 1.5", "state = true", "needs a `setup`"),
        ("len = 256", "len = 1e15", "over the limit of 4 GiB"),
        ("len = 256", "len = \"256\"", "a number without quotes"),
        ("len = 256", "len = \"{size}\"", "does not list `size` in its `axes`"),
        ("[data]", "subject = 'tow'\n[data]", "s.toml:2: unknown build `tow`"),
        ("[data]", "extends = 's.toml'\n[data]", "in a circle"),
        ("name = \"scale\"", "name = \"scale\"\ntolerance = 5%", "s.toml:8: write a percentage as"),
        ("name = \"scale\"", "name = \"scale\"\ntolerance = '0.5 %'", "such as 0.05 for 5%"),
        ("name = \"scale\"", "name = \"scale\"\ntolerance = -1", "0 or more"),
        ("name = \"scale\"", "name = \"sc\\u001bale\"", "control characters"),
    ] {
        sandbox
            .write("s.toml", sound.replacen(right, wrong, 1))
            .run("list --suite s.toml")
            .cannot_run(message);
    }
}

#[test]
fn a_sweep_past_the_limit_is_refused_before_it_is_made() {
    let values: Vec<usize> = (0..1000).collect();
    let axes =
        format!("axes = ['a', 'b', 'c']\n[axes]\na = {values:?}\nb = {values:?}\nc = {values:?}\n");
    suite(&(SCALE_KERNEL.to_owned() + &axes), SCALE)
        .run("list --suite s.toml")
        .cannot_run("limit of 10000 rows");
}

#[test]
fn windows_line_ends_a_byte_order_mark_and_any_script_change_nothing() {
    let sandbox = suite(SCALE_KERNEL, SCALE);
    sandbox.run("--suite s.toml --check").exits(0);
    let answer = sandbox.row("scale")["builds"]["two"]["answer"].take();
    let saved = sandbox
        .read("s.toml")
        .replace("name = \"scale\"", "name = '../縮尺'\nsymbol = 'scale'")
        .replace("\"two\"", "'../../дваж ды'");
    sandbox
        .write("mes noyaux é/s.toml", format!("\u{feff}{}", saved.replace('\n', "\r\n")))
        .write("mes noyaux é/k.c", SCALE);
    sandbox.run("--suite 'mes noyaux é/s.toml' --check").exits(0);
    assert_eq!(sandbox.row("../縮尺")["builds"]["../../дваж ды"]["answer"], answer);
}

#[test]
fn a_child_inherits_from_another_folder_and_its_build_becomes_the_subject() {
    let sandbox = suite(&format!("subject = 'one'{SCALE_KERNEL}"), SCALE);
    let build = c_build("mine", "symbols = { scale = 'my_scale' }");
    sandbox
        .write("port/s.toml", format!("extends = '../s.toml'{build}"))
        .write("port/k.c", SCALE.replace("scale", "my_scale"));
    sandbox.run("--suite port/s.toml --check").exits(0);
    let suite = &sandbox.last()["suites"][0];
    assert_eq!(
        (suite["subject"].as_str(), suite["pairs"].as_array().unwrap().len()),
        (Some("mine"), 2)
    );
}

#[test]
fn kernels_with_sources_or_flags_get_libraries_of_their_own() {
    let kernel = |name: &str, more: &str, value: u8| {
        format!(
            "[[kernel]]\nname = '{name}'\nsymbol = 'get'\nreturns = 'u8'\nexpect = {value}\n{more}\n"
        )
    };
    let kernels = kernel("shared", "", 1)
        + &kernel("flagged", "flags = ['-DVALUE=2']", 2)
        + &kernel("own", "sources = ['own.c']", 3);
    let sandbox =
        suite(&kernels, "#ifndef VALUE\n#define VALUE 1\n#endif\nchar get(void) { return VALUE; }");
    sandbox
        .write("own.c", "char get(void) { return 3; }")
        .run("--suite s.toml --rounds 2")
        .exits(0);
}
