//! The codegen suite's stock builds, which the build script compiled into the binary.

use indexmap::IndexMap;

use crate::backend::interface::Context;
use crate::toolchain::{Built, Column, Compiler, Profile, Variant};
use crate::workspace::embedded;

/// The stock builds, if they are all that the run wants and nothing asks for them to differ.
pub fn builds(context: &Context, columns: &[Column]) -> Option<Vec<Built>> {
    let (suite, root) = (context.suite, context.workspace.embedded_root());
    if suite.files != [root.join("data/codegen.toml")]
        || suite.manifest.subject.as_deref() != Some(context.subject)
    {
        return None;
    }
    let stock: IndexMap<String, Built> = embedded::record("stock/builds.json")?;
    let built = |column: &Column| {
        let is_stock = (column.profile, column.variant) == (Profile::Release, Variant::Plain)
            && column.build.compiler.is_none()
            && Compiler::named_by_environment(suite.recipe(&column.build)?).is_none();
        let mut built = stock.get(column.name()).filter(|_| is_stock)?.clone();
        built
            .libraries
            .iter_mut()
            .flat_map(|library| &mut library.images)
            .for_each(|image| *image = root.join(&*image));
        Some(built)
    };
    columns.iter().map(built).collect()
}
