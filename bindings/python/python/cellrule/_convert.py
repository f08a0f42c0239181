"""Python's values as the compiled half takes them."""

import operator
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypeAlias, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import InputError, UsageError

Value: TypeAlias = bool | int | float | str
"""A report, a measure or a cell. An enum's name, a point and a list are text, spelt as `ca` prints them."""

Param: TypeAlias = Value | np.generic | Sequence["Param"] | NDArray[Any]
Input: TypeAlias = str | bytes | os.PathLike[str] | ArrayLike | None


class Limits(TypedDict, total=False):
    """Choices that change no result. Each is as the flag of its name."""

    engine: Literal["planes", "reference", "hashlife"] | None
    threads: int | None
    max_memory: int | None
    max_steps: int | None
    max_passes: int | None
    timeout: float | None


def options(limits: Limits, seed: int | None = None) -> dict[str, object]:
    """Every option, with `None` for those that are not given."""
    for name, value in limits.items():
        if name not in Limits.__annotations__:
            known = ", ".join(Limits.__annotations__)
            raise TypeError(f"there is no option {name!r}; there are {known}, and `with_params` sets a param")
        if name not in ("engine", "timeout") and value is not None:
            count(name, value, least=1 if name == "threads" else 0)
    seed = None if seed is None else count("seed", seed)
    return {**dict.fromkeys(Limits.__annotations__), **limits, "seed": seed}


def count(name: str, value: Any, least: int = 0, bits: int = 64) -> int:
    """An argument that must be a whole number."""
    if not hasattr(value, "__index__"):
        raise TypeError(f"`{name}` must be an integer, not {value!r}")
    if not least <= value < 1 << bits:
        raise UsageError(f"`{name}` must be from {least} to {(1 << bits) - 1}, and is {value}")
    return operator.index(value)


def array(values: ArrayLike) -> NDArray[Any]:
    """Integers or floats, side by side in the machine's byte order."""
    if np.ma.is_masked(values):
        cell = ",".join(map(str, np.argwhere(np.ma.array(values).mask)[0][::-1]))
        raise InputError(f"the array is masked at cell {cell}, and a layer has a value at every cell")
    found = np.asarray(values)
    if found.dtype.kind not in "biuf" or found.dtype.itemsize > 8:
        raise InputError(f"the array holds {found.dtype}, and a layer takes bools, integers or whole floats")
    if not 1 <= found.ndim <= 4:
        raise InputError(f"the array has shape {found.shape}, and a layer has 1 to 4 dimensions")
    native = {"b1": "u1", "f2": "f4"}.get(code := found.dtype.str[1:], code)
    return np.require(found, native, ["C", "ALIGNED"])


def world_input(given: Input) -> str | tuple[str, bytes] | NDArray[Any] | None:
    """A text, a file's name with its bytes, or an array."""
    if isinstance(given, os.PathLike):
        return os.fspath(given), Path(given).read_bytes()
    if isinstance(given, bytes):
        return "<input>", given
    return given if given is None or isinstance(given, str) else array(given)


def settings(params: Mapping[str, Param]) -> list[tuple[str, str]]:
    return [(name, spell(value)) for name, value in params.items()]


def spell(value: Param) -> str:
    """A param's value, as `--set` takes it."""
    if isinstance(value, np.generic | np.ndarray):
        return spell(value.tolist())
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str | int | float):
        return str(value)
    if isinstance(value, Sequence):
        return f"[{', '.join(map(spell, value))}]"
    raise TypeError(f"a param takes a bool, a number, a text or a list, not {value!r}")
