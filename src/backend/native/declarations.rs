//! Holds the manifest's signatures to those in the debug information. A call with the wrong types
//! often runs, on garbage that every build agrees about.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail, ensure};

use crate::debuginfo::{self, Function, Type};
use crate::inputs::{Number, Scalar};
use crate::suite::{Access, Argument, Kernel, Row, Suite};
use crate::toolchain::NativeBuild;

/// A larger struct is returned through a hidden first argument.
const MAX_RETURNED_BYTES: u64 = 16;

/// The functions of one build that its debug information describes.
pub(crate) struct Declarations<'a> {
    binary: &'a NativeBuild,
    /// By the kernel that a library is for, and then by symbol.
    functions: HashMap<Option<&'a str>, HashMap<String, Function>>,
}

impl<'a> Declarations<'a> {
    pub fn of(binary: &'a NativeBuild, kernels: &[&Kernel]) -> Result<Self> {
        let wanted: HashSet<&str> =
            kernels.iter().map(|kernel| binary.build.symbol(kernel)).collect();
        let mut functions = HashMap::<_, HashMap<_, _>>::new();
        for library in &binary.built.libraries {
            for file in &library.described_in {
                let exported = debuginfo::read(file, &|symbol| wanted.contains(symbol))?
                    .into_iter()
                    .filter(|it| it.is_external);
                let own = functions.entry(library.kernel.as_deref()).or_default();
                own.extend(exported.map(|function| (function.symbol.clone(), function)));
            }
        }
        Ok(Self { binary, functions })
    }

    /// Fails if the row's kernel, or one of its hooks, would be called in a way that it does not take.
    pub fn check(&self, row: &Row, suite: &Suite) -> Result<()> {
        let (build, kernel) = (&self.binary.build, &*row.kernel);
        let library = self.binary.built.library(kernel);
        let Some(functions) = library.and_then(|it| self.functions.get(&it.kernel.as_deref()))
        else {
            return Ok(());
        };
        let call = |symbol: &str, arguments: &[Argument], returns: Option<Scalar>| {
            let Some(function) = functions.get(symbol) else { return Ok(()) };
            let checked = check_call(function, arguments, returns, suite);
            checked.map_err(|error| {
                error
                    .context(format!("the manifest's signature is not that of `{}`", function.name))
            })
        };
        let [own, by_checksum] =
            [false, true].map(|it| kernel.returns.filter(|_| kernel.checksum.is_some() == it));
        call(build.symbol(kernel), &row.arguments, own)?;

        let (state, others): (Vec<Argument>, Vec<_>) =
            row.arguments.iter().partition(|it| **it == Argument::State);
        let [setup, later @ ..] = kernel.hooks().map(|hook| Some(build.hook_symbol(hook?)));
        setup
            .iter()
            .try_for_each(|setup| call(setup, &others, state.first().map(|_| Scalar::U64)))?;
        let arguments = Vec::from_iter(state.into_iter().take(1).chain(others));
        let mut later = later.into_iter().zip([None, by_checksum, None]);
        later.try_for_each(|(hook, returns)| {
            hook.map_or(Ok(()), |hook| call(hook, &arguments, returns))
        })
    }
}

/// A function may ignore trailing arguments, and its caller what it returns.
fn check_call(
    function: &Function,
    arguments: &[Argument],
    returns: Option<Scalar>,
    suite: &Suite,
) -> Result<()> {
    if matches!(function.returns, Type::Other { bytes, .. } if bytes > MAX_RETURNED_BYTES) {
        return Ok(());
    }
    let mut remaining = arguments;
    for (position, parameter) in function.parameters.iter().enumerate() {
        // A struct may stand for several of the manifest's arguments, so later ones cannot be placed.
        if matches!(parameter.kind, Type::Other { .. } | Type::Slice { .. }) {
            break;
        }
        let (name, kind) = (function.parameter_name(position), &parameter.kind);
        let fits = |&argument: &Argument| misfit(kind, argument, arguments, suite).is_none();
        let omitted = remaining.iter().position(fits).filter(|_| function.may_omit_parameters);
        remaining = &remaining[omitted.unwrap_or(0)..];
        let Some(argument) = remaining.split_off_first() else {
            bail!("{name} is {kind}, and the manifest passes nothing for it");
        };
        if let Some(given) = misfit(kind, *argument, arguments, suite) {
            bail!("{name} is {kind}, and the manifest passes {given}");
        }
    }
    let actual = match &function.returns {
        Type::Pointer { .. } => Some(Scalar::U64),
        Type::Other { .. } => return Ok(()),
        other => other.scalar(),
    };
    let Some(declared) = returns else { return Ok(()) };
    ensure!(
        actual.is_some_and(|actual| actual.is_alike(declared)),
        "it returns {}, and the manifest reads {declared}",
        function.returns
    );
    Ok(())
}

/// What an argument is, if a parameter of this type cannot take it.
fn misfit(kind: &Type, argument: Argument, all: &[Argument], suite: &Suite) -> Option<String> {
    let (pointee, scalar) = match kind {
        Type::Pointer { to, .. } => (Some(to.innermost()), None),
        other => (None, other.scalar()),
    };
    // An integer as wide as an address may hold one.
    let takes_address = pointee.is_some() || scalar.is_some_and(|it| it.is_alike(Scalar::U64));
    let holds = |number| scalar.is_some_and(|it| !it.is_float() && it.encode(number).is_some());
    match argument {
        Argument::End(_) => (!takes_address).then(|| "the end of an array".to_owned()),
        Argument::Value(array) => {
            let given = suite.arrays[array].element;
            let fits = scalar.is_some_and(|it| {
                it.is_alike(given)
                    || (!it.is_float() && !given.is_float() && it.size() > given.size())
            });
            (!fits).then(|| format!("a value of {given}"))
        }
        Argument::State => (!takes_address).then(|| "the state".to_owned()),
        Argument::Length(len) => {
            (!holds(Number::Int(len as i128))).then(|| format!("a length of {len}"))
        }
        Argument::Scalar(given, bits) => {
            // Integers are widened to fill a register, so any type that holds the value will do.
            let value = given.decode(&bits.to_le_bytes());
            let fits = scalar.is_some_and(|it| it.is_alike(given))
                || (!given.is_float() && (holds(value) || (pointee.is_some() && bits == 0)));
            (!fits).then(|| format!("the {given} {value}"))
        }
        Argument::Array(array, access) => {
            let array = &suite.arrays[array];
            // Plain bytes may hold anything, unless their count is passed as the number of elements.
            let is_raw = access == Access::Scratch
                || (array.element.size() == 1 && !all.contains(&Argument::Length(array.len)));
            let element = pointee.and_then(Type::scalar).filter(|it| it.size() > 1 && !is_raw);
            let fits = takes_address && element.is_none_or(|it| it.is_alike(array.element));
            (!fits).then(|| format!("an array of {}", array.element))
        }
    }
}
