"""Flattens an answer into typed parts, which the harness compares."""

from __future__ import annotations

import sys
from struct import pack

from . import Refusal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import Any

# A name, a label that gives the type and shape, a form, and the bytes in hexadecimal.
Part = tuple[str, str, str | dict[str, str], str]

# The repr of these modules' types holds their whole value. Others may abbreviate.
EXACT_REPR = {"datetime", "decimal", "fractions", "uuid"}
# A part for each value gives better messages, and one for all is quicker.
MAX_NAMED_KEYS = 64


def parts(name: str, value: Any) -> Iterator[Part]:
    label = type_name(value)
    # A value can be of a module's type only if the program has imported that module.
    numpy, enum, array = map(sys.modules.get, ("numpy", "enum", "array"))
    if numpy and (type(value) is numpy.ndarray or isinstance(value, numpy.generic)):
        yield from array_parts(name, label, numpy.asarray(value))
    elif enum and isinstance(value, enum.Enum):
        yield text(name, label, repr(value))
    elif isinstance(value, float):
        yield name, label, {"one": "f64"}, pack("d", value).hex()
    elif isinstance(value, complex):
        yield packed(name, label, "f64", pack("2d", value.real, value.imag))
    elif isinstance(value, int) and value.bit_length() < 64:
        yield name, label, {"one": "i64"}, pack("q", value).hex()
    elif isinstance(value, int):
        yield text(name, label, hex(value))
    elif isinstance(value, str):
        yield text(name, label, value)
    elif isinstance(value, bytes | bytearray):
        yield packed(name, label, "u8", value)
    elif array and isinstance(value, array.array):
        yield from sequence_parts(name, f"{label}({value.typecode})", value)
    elif isinstance(value, list | tuple | range):
        yield from sequence_parts(name, label, value)
    elif isinstance(value, set | frozenset):
        yield from sequence_parts(name, label, sorted(value, key=repr))
    elif isinstance(value, dict):
        keys = sorted(value, key=repr)
        yield from sequence_parts(f"{name}.keys()", label, keys)
        if len(keys) > MAX_NAMED_KEYS:
            yield from sequence_parts(f"{name}.values()", label, [value[key] for key in keys])
        else:
            for key in keys:
                yield from parts(f"{name}[{key!r}]", value[key])
    elif hasattr(type(value), "__dataclass_fields__"):
        yield text(name, label, "")
        for field in value.__dataclass_fields__:
            yield from parts(f"{name}.{field}", getattr(value, field))
    elif value is None or type(value).__module__ in EXACT_REPR:
        yield text(name, label, repr(value))
    else:
        raise Refusal(
            f"{name} is a {label}, which cannot be compared; "
            "return numbers, text, arrays, or containers or dataclasses of those"
        )


def sequence_parts(name: str, label: str, items: Sequence[Any]) -> Iterator[Part]:
    """One part if the items are all floats, word-sized ints or strings; else a part for each."""
    kinds = set(map(type, items))
    if kinds == {float}:
        yield packed(name, f"{label} of {len(items)} float", "f64", pack(f"{len(items)}d", *items))
    elif kinds == {int} and -(2**63) <= min(items) and max(items) < 2**63:
        yield packed(name, f"{label} of {len(items)} int", "i64", pack(f"{len(items)}q", *items))
    elif kinds == {str}:
        yield text(name, f"{label} of {len(items)} str", repr(list(items)))
    else:
        yield text(name, f"{label} of {len(items)}", "")
        for index, item in enumerate(items):
            yield from parts(f"{name}[{index}]", item)


def array_parts(name: str, label: str, values: Any) -> Iterator[Part]:
    dtype = values.dtype
    label = f"{label} of {dtype}, shape {values.shape}"
    if dtype.names:
        yield text(name, label, "")
        for field in dtype.names:
            yield from array_parts(f"{name}[{field!r}]", "field", values[field])
    elif dtype.kind in "OUST":
        yield from sequence_parts(name, label, values.ravel().tolist())
    elif dtype.kind in "fc":
        floats = values.ravel().astype("c16" if dtype.kind == "c" else "f8")
        if floats.itemsize < dtype.itemsize:
            raise Refusal(f"{name} holds {dtype}, which is too wide to compare")
        yield packed(name, label, "f64", floats.tobytes())
    elif dtype.kind in "iu":
        native = values.astype(dtype.newbyteorder("="))
        yield packed(name, label, f"{dtype.kind}{8 * dtype.itemsize}", native.tobytes())
    else:
        yield packed(name, label, "u8", values.tobytes())


def type_name(value: object) -> str:
    kind = type(value)
    if kind.__module__ == "builtins":
        return kind.__name__
    return f"{kind.__module__}.{kind.__name__}"


def packed(name: str, label: str, element: str, elements: bytes | bytearray) -> Part:
    return name, label, {"many": element}, elements.hex()


def text(name: str, label: str, value: str) -> Part:
    return name, label, "text", value.encode("unicode_escape").hex()
