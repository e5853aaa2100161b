//! A manifest's build, with the command line's changes applied.

use super::Optimisations;
use crate::suite::{Build, Recipe};

#[derive(Clone, Debug)]
pub struct Column {
    /// The build, whose name is the column's heading.
    pub build: Build,
    /// The name to use in messages. A control uses its subject's name.
    pub declared_as: String,
    pub profile: Profile,
    pub variant: Variant,
    /// What the build's `lto` and `pgo` come to. The native backend fills this in.
    pub(crate) optimisations: Optimisations,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Profile {
    #[default]
    Release,
    Size,
    Debug,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Variant {
    #[default]
    Plain,
    Native,
    FastMath,
}

impl Column {
    pub fn new(build: Build) -> Self {
        Self {
            declared_as: build.name.clone(),
            build,
            profile: Profile::Release,
            variant: Variant::Plain,
            optimisations: Optimisations::default(),
        }
    }

    pub fn name(&self) -> &str {
        &self.build.name
    }

    /// The same build under its name and one more word.
    pub(crate) fn suffixed(&self, word: &str) -> Self {
        let mut column = self.clone();
        column.build.name = format!("{} {word}", self.name());
        column.declared_as = column.build.name.clone();
        column
    }

    /// The same build again, to be compiled independently.
    pub(crate) fn control(&self) -> Self {
        let mut control = self.clone();
        control.build.name = crate::results::provenance::CONTROL.to_owned();
        control
    }
}

impl Profile {
    pub fn name(self) -> &'static str {
        match self {
            Self::Release => "release",
            Self::Size => "size",
            Self::Debug => "debug",
        }
    }
}

impl Variant {
    pub fn name(self) -> &'static str {
        match self {
            Self::Plain => "plain",
            Self::Native => "native",
            Self::FastMath => "fast_math",
        }
    }

    /// The flags that give this variant, or `None` if the toolchain lacks it.
    pub fn flags(self, recipe: &Recipe) -> Option<&[String]> {
        match self {
            Self::Plain => Some(&[]),
            Self::Native => recipe.native.as_deref(),
            Self::FastMath => recipe.fast_math.as_deref(),
        }
    }

    /// Why this variant is not like for like with a plain build.
    pub(crate) fn caveat(self) -> Option<&'static str> {
        match self {
            Self::Plain => None,
            Self::Native => Some("may use every instruction this CPU has"),
            Self::FastMath => Some("may reorder floating-point arithmetic"),
        }
    }
}
