fn main() {
    println!("cargo::rerun-if-changed=fixture.c");
    cc::Build::new().file("fixture.c").compile("fixture");
}
