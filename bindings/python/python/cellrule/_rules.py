"""A checked rule file, from which worlds are made."""

import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Self, Unpack

import numpy as np
from numpy.typing import ArrayLike

from . import _convert, _native
from ._convert import Input, Limits, Param
from ._world import World
from .errors import InputError, RulesWarning


class Layer(NamedTuple):
    """A layer, whose cells hold `low` to `high`. An enum's `names` stand for their positions."""

    name: str
    low: int
    high: int
    dtype: np.dtype[Any]
    names: tuple[str, ...]


class Rules:
    """A rule file that has been read and checked. It never changes, and pickles with its text."""

    def __init__(self, native: _native.Rules) -> None:
        if not isinstance(native, _native.Rules):
            raise TypeError("make rules with Rules.parse, load, shipped or from_rulestring")
        self._native = native

    @classmethod
    def parse(cls, text: str) -> Self:
        """Checks the text of a rule file, or of a `.rule` table of Golly's."""
        return cls(_native.Rules.parse(text))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Reads and checks a rule file or a table."""
        return cls(_native.Rules.load(path))

    @classmethod
    def shipped(cls, name: str) -> Self:
        """One of the rule files that `ca list` names."""
        return cls(_native.Rules.shipped(name))

    @classmethod
    def from_rulestring(cls, rulestring: str) -> Self:
        """The rules that a rulestring states, such as `B36/S23` or `345/2/4:T80,40`."""
        return cls(_native.Rules.from_rulestring(rulestring))

    def with_param(self, name: str, value: Param) -> Self:
        """The same rules with a `param` set, as `--set` would."""
        return self.with_params(**{name: value})

    def with_params(self, /, **params: Param) -> Self:
        """The same rules with some params set together."""
        return type(self)(self._native.with_params(_convert.settings(params)))

    @property
    def text(self) -> str:
        """The rule file, which for a rulestring or a table is what `ca show` prints."""
        return self._native.text()

    @property
    def params(self) -> dict[str, str]:
        """Each param, with the value in force as `--set` would spell it."""
        return dict(self._native.params())

    @property
    def layers(self) -> list[Layer]:
        """The layers, in the order of the file."""
        found = self._native.layers()
        return [Layer(name, low, high, np.dtype(dtype), tuple(names)) for name, low, high, dtype, names in found]

    def world(
        self,
        input: Input = None,
        *,
        layers: Mapping[str, ArrayLike] | None = None,
        seed: int | None = None,
        cancel_when: Callable[[], object] | None = None,
        **limits: Unpack[Limits],
    ) -> World:
        """A world with the file's set-up carried out.

        `input` is an array, which fills the first layer and sizes the grid; the text of a grid, a pattern or a save;
        or the `Path` or bytes of any file that `ca` takes. Without one, the world starts from the file's `input`
        block, or else blank. `layers` replace others by name, before the set-up.

        `cancel_when` is called about ten times a second while the world works, and raises `Cancelled` by returning
        true. `limits` are `engine`, `threads`, `max_memory`, `max_steps`, `max_passes` and `timeout`.
        """
        arrays = [(name, _convert.array(values)) for name, values in (layers or {}).items()]
        options = _convert.options(limits, seed)
        try:
            native = self._native.world(_convert.world_input(input), arrays, options, cancel_when)
        except InputError as error:
            if isinstance(input, str) and os.path.isfile(input):
                error.add_note(f"a str is the text of an input; for the file of this name, give Path({input!r})")
            raise
        for warning in native.warnings():
            warnings.warn(warning.removeprefix("warning: "), RulesWarning, stacklevel=2)
        return World(native, limits, cancel_when)

    def test_examples(self, **limits: Unpack[Limits]) -> int:
        """Runs the `example` blocks, and says how many there are. The exception has all that does not hold."""
        return self._native.test_examples(_convert.options(limits))

    def explain(
        self,
        input: str | None = None,
        *,
        cell: Sequence[int],
        step: int | None = None,
        rule: str | None = None,
        seed: int | None = None,
        **limits: Unpack[Limits],
    ) -> str:
        """Says why the cell `(x, y)` did what it did in one step, from the text of a grid or a save."""
        point = [*cell, *[0] * (4 - len(cell))]
        return self._native.explain(input, point, step, rule, _convert.options(limits, seed))

    def __getstate__(self) -> str:
        return self._native.to_json()

    def __setstate__(self, state: str) -> None:
        self._native = _native.Rules.from_json(state)

    def __repr__(self) -> str:
        return f"<Rules {self._native.name().strip('<>')}>"
