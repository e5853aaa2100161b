//! Functions' signatures, as the compiler's debug information gives them.

mod dwarf;

use std::fmt;
use std::path::PathBuf;

pub(crate) use dwarf::read;

use crate::inputs::Scalar;

/// A function that an object file defines.
#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    pub name: String,
    /// The namespaces or modules that it is in, outermost first.
    pub scope: Vec<String>,
    /// The name that the linker knows it by.
    pub symbol: String,
    /// Whether other objects can refer to it.
    pub is_external: bool,
    pub file: PathBuf,
    pub line: u64,
    pub parameters: Vec<Parameter>,
    pub returns: Type,
    /// Zig leaves out the parameters that have no name, or that are not in one register.
    pub may_omit_parameters: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    /// Empty if the source gives none.
    pub name: String,
    pub kind: Type,
}

/// A type without its aliases and qualifiers.
#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Void,
    Scalar(Scalar),
    Bool,
    /// C's plain `char`.
    Char,
    Pointer {
        to: Box<Type>,
        is_const: bool,
        is_reference: bool,
    },
    /// A pointer with a length: a slice or a span.
    Slice {
        of: Box<Type>,
        is_const: bool,
    },
    Array {
        of: Box<Type>,
        len: Option<usize>,
    },
    /// A struct, a vector register, or anything else that no manifest can describe.
    Other {
        name: String,
        bytes: u64,
    },
}

impl Type {
    /// The type as a register holds it, if it is a number.
    pub fn scalar(&self) -> Option<Scalar> {
        match self {
            Self::Scalar(scalar) => Some(*scalar),
            Self::Bool | Self::Char => Some(Scalar::U8),
            _ => None,
        }
    }

    /// The element type of an array of any number of dimensions, or else the type itself.
    pub fn innermost(&self) -> &Self {
        match self {
            Self::Array { of, .. } => of.innermost(),
            other => other,
        }
    }
}

impl Function {
    /// A parameter, as a message names it.
    pub(crate) fn parameter_name(&self, position: usize) -> String {
        match &*self.parameters[position].name {
            "" => format!("parameter {}", position + 1),
            name => format!("`{name}`"),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Void => formatter.write_str("void"),
            Self::Scalar(scalar) => scalar.fmt(formatter),
            Self::Bool => formatter.write_str("bool"),
            Self::Char => formatter.write_str("char"),
            Self::Pointer { to, .. } => write!(formatter, "a pointer to {to}"),
            Self::Slice { of, .. } => write!(formatter, "a slice of {of}"),
            Self::Array { of, len: Some(len) } => write!(formatter, "{of}[{len}]"),
            Self::Array { of, len: None } => write!(formatter, "{of}[]"),
            Self::Other { name, .. } => write!(formatter, "`{name}`"),
        }
    }
}
