//! Embeds the built-in suites, unless the `embed` feature is off.

#[cfg(feature = "embed")]
#[path = "build/embed.rs"]
mod embed;

// This brings in `main`, and the harness's modules under the paths by which they know each other.
#[cfg(feature = "embed")]
use embed::*;

#[cfg(not(feature = "embed"))]
fn main() {
    println!("cargo::rerun-if-changed=build.rs");
}
