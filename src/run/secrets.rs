//! Collects the values that must not be repeated from a compiler's or a kernel's output.

use crate::results::secrets::Secrets;
use crate::suite::Suite;

pub(super) fn secrets<'a>(suites: impl IntoIterator<Item = &'a Suite>) -> Secrets {
    let mut secrets = Secrets::default();
    for suite in suites {
        for build in &suite.manifest.build {
            let of_toolchain = suite.recipe(build).into_iter().flat_map(|recipe| &recipe.env);
            let own = build.environment();
            of_toolchain.chain(&own).for_each(|(name, value)| secrets.add(name, value));
        }
    }
    secrets
}
