"""Checks of the arguments that several parts of the simulator share."""

import inspect
import math
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from pacmargin.numerics.floats.bernoulli import real_array
from pacmargin.runtime.arguments import is_real, single
from pacmargin.runtime.errors import InputError, unknown_name
from pacmargin.syntax.numbers import shortened

Array = NDArray[np.float64]
Made = TypeVar("Made")

MAX_ENTRIES = 50_000_000  # of one dense array: 400 MB


def whole(name: str, value: Any, low: int, high: float) -> int:
    """`value` as an int, if it is a whole number from `low` to `high`; 1e5 counts as one."""
    value = single(value)
    if not (is_real(value) and low <= value <= high and value == int(value)):
        limits = f"from {low} to {int(high):,}" if high < 2**64 else f"of at least {low}"
        raise InputError(f"{name} is {shortened(value)}; it must be an integer {limits}")
    return int(value)


def within(name: str, value: Any, low: float, high: float) -> float:
    value = single(value)
    if not (is_real(value) and low <= float(value) <= high):
        raise InputError(
            f"{name} is {shortened(value)}; it must be a number from {low:g} to {high:g}"
        )
    return float(value)


def finite_array(name: str, value: Any) -> Array:
    given = real_array(value, name)
    if given.dtype.kind in "iu" and ((given > 2**53) | (given < -(2**53))).any():
        raise InputError(f"{name} holds an integer beyond 2^53, where floats round; give floats")
    array = given.astype(np.float64, copy=False)
    if not np.isfinite(array).all():
        found = "NaN" if np.isnan(array).any() else "an infinity"
        raise InputError(f"{name} holds {found}; every entry must be finite")
    return array


def given_vector(name: str, value: Any, length: int | None = None) -> Array:
    """A vector that a user supplied, scaled by a power of 2, which rounds nothing."""
    vector = finite_array(name, value)
    if vector.ndim != 1 or not vector.size or length not in (None, vector.size):
        raise InputError(f"{name} has shape {vector.shape}; it must have shape ({length or 'd'},)")
    if not vector.any():
        raise InputError(f"{name} is the zero vector; it must have a direction")
    scaled = np.ldexp(vector, -math.frexp(np.abs(vector).max())[1])
    if np.abs(scaled[vector != 0]).min() < 1e-300:
        raise InputError(f"{name} has an entry below about 1e-300 times its largest; set it to 0")
    return scaled


def first_axis(length: int) -> Array:
    return np.eye(1, length).ravel()


def normalised(vector: Array) -> Array:
    """The direction of `vector`, or the first axis if it has none."""
    length = math.sqrt(vector @ vector)
    return vector / length if length else first_axis(vector.size)


def named(
    kind: str, text: str, makers: Mapping[str, Callable[..., Made]]
) -> tuple[Callable[..., Made], dict[str, float]]:
    """The function and the options that a text such as "atoms:noise=0.1,count=5" names."""
    name, _, settings = text.partition(":")
    if name not in makers:
        raise unknown_name(kind, name, makers)
    parameters = inspect.signature(makers[name]).parameters.values()
    known = [item.name for item in parameters if item.kind is item.KEYWORD_ONLY]
    options = {}
    for setting in filter(None, settings.split(",")):
        key, _, value = (part.strip() for part in setting.partition("="))
        if key not in known:
            raise unknown_name(f"option of {name}", key, known)
        try:
            options[key] = float(value)
        except ValueError:
            raise InputError(f"option {key} of {name} is {value!r}; it must be a number") from None
    return makers[name], options


def call_users(name: str, function: Callable[..., Any], *arguments: Any, rng: Any) -> Any:
    """Call a user's function. It gets `rng` if it names that parameter or needs one more."""
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):
        return function(*arguments)
    attempts: list[tuple[tuple[Any, ...], dict[str, Any]]] = [
        (arguments, {"rng": rng} if "rng" in signature.parameters else {}),
        ((*arguments, rng), {}),
    ]
    for positional, keywords in attempts:
        try:
            signature.bind(*positional, **keywords)
        except TypeError:
            continue
        return function(*positional, **keywords)
    raise InputError(f"{name_of(function)} takes {signature}; it must be callable as {name}")


def name_of(thing: Any) -> str:
    return str(getattr(thing, "__name__", type(thing).__name__))


def generator(seed: Any) -> np.random.Generator:
    if isinstance(seed, np.random.Generator):
        return seed
    return np.random.default_rng(whole("seed", seed, 0, 2**128))
