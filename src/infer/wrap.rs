//! Writes a C entry point for a function that has none: an ordinary one in Rust, Zig or C++.
//!
//! A wrapper takes the kernel's arguments, and jumps to the function. It must not inline it: that
//! would change the code, since the optimiser would know other things of the arguments.

use anyhow::{Context, Result, bail, ensure};

use super::describe::Offered;
use super::shape::{element, pointee, scalars_in};
use crate::debuginfo::{Function, Parameter, Type};
use crate::inputs::Scalar;
use crate::suite::manifest::{Arg, Manifest};
use crate::suite::recipe::Language;
use crate::suite::{Kernel, Value};

/// How one of the function's parameters is made from the wrapper's, which go by position.
enum Passed {
    Number(usize),
    Bool(usize),
    Pointer(usize),
    Reference {
        array: usize,
        is_const: bool,
    },
    /// `per_item` scalars make one element.
    Slice {
        array: usize,
        len: Len,
        per_item: usize,
        is_const: bool,
        is_text: bool,
    },
}

enum Len {
    Argument(usize),
    Constant(i128),
}

/// Whether a wrapper can return this type as a number, with -1 for Rust's `None`.
pub(super) fn optional_integer(kind: &Type) -> bool {
    let Type::Other { name, .. } = kind else { return false };
    let inner =
        name.strip_prefix("Option<").and_then(|it| it.strip_suffix('>')).unwrap_or_default();
    inner
        .strip_prefix(['u', 'i'])
        .is_some_and(|bits| ["8", "16", "32", "64", "size"].contains(&bits))
}

/// Whether the function can be called as it is, by its own symbol.
pub(super) fn is_callable(Offered { function, language, .. }: &Offered) -> bool {
    let has_slice = function.parameters.iter().any(|it| matches!(it.kind, Type::Slice { .. }));
    let is_exported = function.symbol == function.name || *language == Language::Cxx;
    function.is_external && is_exported && !has_slice && !optional_integer(&function.returns)
}

/// The source of a wrapper named `symbol`.
pub(super) fn wrapper(
    offered: &Offered,
    symbol: &str,
    kernel: &Kernel,
    manifest: &Manifest,
    flags: &[String],
) -> Result<String> {
    let function = &offered.function;
    let passed = bind(function, kernel, manifest)?;
    if let Some(wanted) = kernel.returns {
        let own = function
            .returns
            .scalar()
            .or(optional_integer(&function.returns).then_some(Scalar::I64));
        ensure!(
            own.is_some_and(|own| own == wanted || !(own.is_float() || wanted.is_float())),
            "it returns {}, where {wanted} is expected",
            function.returns
        );
    }
    // `None` is an address.
    let types = kernel.args.iter().map(|arg| match arg {
        Arg::Len(_) => Some(Scalar::U64),
        Arg::Value(name) => manifest.data.get(name).map(|data| data.element),
        other => other.scalar().map(|(kind, _)| kind),
    });
    let call = Call { function, symbol, types: types.collect(), passed, returns: kernel.returns };
    Ok(match offered.language {
        Language::C => bail!("it is `static`, so nothing can call it; remove `static`"),
        Language::Cxx => call.in_cxx(),
        Language::Rust => call.in_rust(flags.iter().any(|flag| flag.ends_with("2024"))),
        Language::Zig => call.in_zig(),
    })
}

/// Matches the function's parameters with the kernel's arguments, in order. It takes either all of
/// the lengths that come before its last parameter's, or none.
fn bind(function: &Function, kernel: &Kernel, manifest: &Manifest) -> Result<Vec<Passed>> {
    let is_number = |arg: &Arg| matches!(arg, Arg::Value(_)) || arg.scalar().is_some();
    let numbers = function.parameters.iter().filter(|it| it.kind.scalar().is_some()).count();
    let takes_lengths = numbers > kernel.args.iter().filter(|arg| is_number(arg)).count();
    let mut args = kernel
        .args
        .iter()
        .enumerate()
        .filter(|(_, arg)| takes_lengths || !matches!(arg, Arg::Len(_)));
    let data = |name: &String| {
        manifest.data.get(name).with_context(|| format!("there is no array `{name}`"))
    };

    let mut passed = Vec::new();
    for (position, parameter) in function.parameters.iter().enumerate() {
        let (name, kind) = (function.parameter_name(position), &parameter.kind);
        let misfit =
            |given: &str| anyhow::anyhow!("{name} is {kind}, where the kernel passes {given}");
        let (at, arg) = args.next().ok_or_else(|| misfit("nothing"))?;
        passed.push(match (pointee(kind), arg) {
            (Some((of, is_const)), Arg::In(array) | Arg::Out(array) | Arg::Inout(array) | Arg::Scratch(array) | Arg::End(array)) => {
                let own = data(array)?;
                if !element(of).is_some_and(|it| it.is_alike(own.element)) {
                    return Err(misfit(&format!("an array of {}", own.element)));
                }
                let is_its_len = |arg: &Arg| {
                    matches!(arg, Arg::Len(other) if other == array || (own.len.is_some() && data(other).is_ok_and(|it| it.len == own.len)))
                };
                let constant = own.len.as_ref().and_then(Value::number).and_then(|it| it.whole());
                let len = kernel.args.iter().position(is_its_len).map(Len::Argument).or(constant.map(Len::Constant));
                match kind {
                    Type::Slice { .. } => Passed::Slice {
                        array: at,
                        len: len.with_context(|| format!("{name} needs a length; add `{{ len = \"{array}\" }}` to `args`"))?,
                        per_item: scalars_in(of).unwrap_or(1),
                        is_const,
                        is_text: *of == Type::Char,
                    },
                    Type::Pointer { is_reference: true, .. } => Passed::Reference { array: at, is_const },
                    _ => Passed::Pointer(at),
                }
            }
            (Some(_), _) => return Err(misfit("a number")),
            (None, _) => {
                let given = match arg {
                    Arg::Len(_) => Scalar::U64,
                    Arg::Value(array) => data(array)?.element,
                    other => other.scalar().ok_or_else(|| misfit("an array"))?.0,
                };
                match kind.scalar() {
                    _ if *kind == Type::Bool && !given.is_float() => Passed::Bool(at),
                    Some(own) if own == given || !(own.is_float() || given.is_float()) => Passed::Number(at),
                    _ => return Err(misfit(&given.to_string())),
                }
            }
        });
    }
    Ok(passed)
}

struct Call<'a> {
    function: &'a Function,
    symbol: &'a str,
    types: Vec<Option<Scalar>>,
    passed: Vec<Passed>,
    returns: Option<Scalar>,
}

impl Call<'_> {
    /// The function gets a second name in assembly, behind which the optimiser cannot see.
    fn in_rust(&self, is_2024: bool) -> String {
        let (symbol, path) = (self.symbol, format!("crate::{}", self.path("::")));
        let alias = |name: &str| {
            format!(
                "\n#[allow(warnings, unsafe_code)] mod {name}_alias {{ ::core::arch::global_asm!(\".globl {name}\", \".set {name}, {{}}\", sym {path}); }}\n"
            )
        };
        if self.has_own_arguments() {
            return alias(symbol);
        }
        let parameters = self.parameters(|at, kind| {
            format!("yardstick_{at}: {}", kind.map_or("*mut u8".to_owned(), |it| it.to_string()))
        });
        let arguments = self.arguments(|passed, _| match passed {
            Passed::Number(at) => format!("yardstick_{at} as _"),
            Passed::Bool(at) => format!("yardstick_{at} != 0"),
            Passed::Pointer(at) => format!("yardstick_{at}.cast()"),
            Passed::Reference { array, is_const } => format!("&{} *yardstick_{array}.cast()", if *is_const { "" } else { "mut" }),
            Passed::Slice { array, len, per_item, is_const, is_text } => {
                let slice = format!(
                    "::core::slice::from_raw_parts{}(yardstick_{array}.cast(), ({len} / {per_item}) as usize)",
                    if *is_const { "" } else { "_mut" }
                );
                if *is_text { format!("::core::str::from_utf8_unchecked({slice})") } else { slice }
            }
        });
        let call = format!("yardstick_function({arguments})");
        let (returns, value) = match self.returns {
            Some(kind) if optional_integer(&self.function.returns) => {
                (format!("-> {kind}"), format!("{call}.map_or(-1, |it| it as i64) as _"))
            }
            Some(kind) => (format!("-> {kind}"), format!("{call} as _")),
            None => (String::new(), format!("{call};")),
        };
        let (attribute, block) =
            if is_2024 { ("unsafe(no_mangle)", "unsafe extern") } else { ("no_mangle", "extern") };
        let (body, holes) = (format!("{symbol}_body"), self.arguments(|_, _| "_".to_owned()));
        format!(
            "{}#[allow(warnings, unsafe_code)] #[{attribute}] unsafe extern \"C\" fn {symbol}({parameters}) {returns} {{ \
             {block} \"Rust\" {{ fn {body}(); }} let mut yardstick_function: unsafe fn({holes}) -> _ = {path}; \
             unsafe {{ yardstick_function = ::core::mem::transmute({body} as unsafe fn()); {value} }} }}\n",
            alias(&body)
        )
    }

    /// Whether the kernel's arguments are just what the function takes, so that it needs no wrapper.
    /// Rust passes numbers and addresses as C does, and a slice as an address and a length.
    fn has_own_arguments(&self) -> bool {
        let mut next = 0..;
        let is_in_place = |(passed, parameter): (&Passed, &Parameter)| match *passed {
            Passed::Number(at) | Passed::Bool(at) => {
                next.next() == Some(at)
                    && parameter
                        .kind
                        .scalar()
                        .zip(self.types[at])
                        .is_some_and(|(own, given)| own.is_alike(given))
            }
            Passed::Pointer(at) | Passed::Reference { array: at, .. } => next.next() == Some(at),
            Passed::Slice { array, len: Len::Argument(len), per_item: 1, .. } => {
                [next.next(), next.next()] == [Some(array), Some(len)]
            }
            Passed::Slice { .. } => false,
        };
        let own = self.function.returns.scalar();
        self.passed.iter().zip(&self.function.parameters).all(is_in_place)
            && self.returns.map_or(self.function.returns == Type::Void, |wanted| {
                own.is_some_and(|own| own.is_alike(wanted))
            })
    }

    fn in_zig(&self) -> String {
        let name = self.path(".");
        let parameters = self.parameters(|at, kind| {
            format!("yardstick_{at}: {}", kind.map_or("usize".to_owned(), |it| it.to_string()))
        });
        let kind =
            |position| format!("@typeInfo(@TypeOf({name})).@\"fn\".params[{position}].type.?");
        let arguments = self.arguments(|passed, position| match passed {
            Passed::Number(at) if self.types[*at].is_some_and(Scalar::is_float) => format!("yardstick_{at}"),
            Passed::Number(at) => format!("@as({}, @intCast(yardstick_{at}))", kind(position)),
            Passed::Bool(at) => format!("yardstick_{at} != 0"),
            Passed::Pointer(array) | Passed::Reference { array, .. } => format!("@as({}, @ptrFromInt(yardstick_{array}))", kind(position)),
            // Zig's optimiser sees every caller, and would learn that two slices are equally long.
            Passed::Slice { array, len, per_item, .. } => format!(
                "@as([*]@typeInfo({}).pointer.child, @ptrFromInt(yardstick_{array}))\
                 [0..asm volatile (\"\" : [ret] \"=r\" (-> usize) : [len] \"0\" (@as(usize, {len} / {per_item})))]",
                kind(position)
            ),
        });
        // A function of numbers alone compiles alike either way, and a jump would be much of its time.
        let how = if self.types.contains(&None) { "never_inline" } else { "auto" };
        let call = format!("@call(.{how}, {name}, .{{ {arguments} }})");
        let value = match (self.returns, &self.function.returns) {
            (None, _) => format!("_ = {call}"),
            (_, Type::Bool) => format!("return @intFromBool({call})"),
            (Some(kind), _) if kind.is_float() => format!("return {call}"),
            _ => format!("return @intCast({call})"),
        };
        // Zig rejects a parameter that is not used.
        let uses =
            String::from_iter((0..self.types.len()).map(|at| format!("_ = &yardstick_{at}; ")));
        let returns = self.returns.map_or("void".to_owned(), |kind| kind.to_string());
        format!("\nexport fn {}({parameters}) {returns} {{ {uses}{value}; }}\n", self.symbol)
    }

    fn in_cxx(&self) -> String {
        let parameters = self.parameters(|at, kind| {
            format!("{} yardstick_{at}", kind.map_or("void *".to_owned(), Scalar::c_name))
        });
        let path = format!("::{}", self.path("::"));
        // Asking the function for its parameters' types tells `long` from `long long`.
        let kind = |position| format!("yardstick::Parameter<decltype(&{path}), {position}>");
        let arguments = self.arguments(|passed, position| match passed {
            Passed::Number(at) | Passed::Bool(at) | Passed::Pointer(at) => {
                format!("({})yardstick_{at}", kind(position))
            }
            Passed::Reference { array, .. } => {
                format!("*(std::remove_reference_t<{}> *)yardstick_{array}", kind(position))
            }
            Passed::Slice { array, len, per_item, .. } => {
                format!(
                    "{0}((typename {0}::pointer)yardstick_{array}, {len} / {per_item})",
                    kind(position)
                )
            }
        });
        let returns = self.returns.map_or("void".to_owned(), Scalar::c_name);
        format!(
            "extern \"C\" {returns} {}({parameters}) {{ return ({returns})yardstick::hidden(&{path})({arguments}); }}\n",
            self.symbol
        )
    }

    fn path(&self, separator: &str) -> String {
        let Function { scope, name, .. } = self.function;
        Vec::from_iter(scope.iter().chain([name]).map(String::as_str).filter(|it| !it.is_empty()))
            .join(separator)
    }

    fn parameters(&self, declare: impl Fn(usize, Option<Scalar>) -> String) -> String {
        Vec::from_iter(self.types.iter().enumerate().map(|(at, kind)| declare(at, *kind)))
            .join(", ")
    }

    fn arguments(&self, pass: impl Fn(&Passed, usize) -> String) -> String {
        Vec::from_iter(
            self.passed.iter().enumerate().map(|(position, passed)| pass(passed, position)),
        )
        .join(", ")
    }
}

impl std::fmt::Display for Len {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Argument(at) => write!(formatter, "yardstick_{at}"),
            Self::Constant(len) => len.fmt(formatter),
        }
    }
}

/// The text that a source's wrappers are added to.
pub(super) fn preamble(Offered { source, language, .. }: &Offered) -> Result<String> {
    const CXX_HELPERS: &str = "#include <stdint.h>
#include <tuple>
#include <type_traits>
namespace yardstick {
template <class R, class... P> std::tuple<P...> *parameters(R (*)(P...));
template <class F, int N> using Parameter = std::tuple_element_t<N, std::remove_pointer_t<decltype(parameters(F()))>>;
template <class F> static inline F hidden(F function) { __asm__(\"\" : \"+r\"(function)); return function; }
}
";
    Ok(match language {
        Language::C | Language::Cxx => format!("#include \"{}\"\n{CXX_HELPERS}", source.display()),
        Language::Rust | Language::Zig => fs_err::read_to_string(source)?,
    })
}
