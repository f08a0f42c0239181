"""A world: a rule file's layers and variables, from its input on."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _convert, _native
from ._convert import Limits, Value
from .errors import Error, UnknownLayerError, UsageError

if TYPE_CHECKING:
    from ._rules import Rules


class Window(NamedTuple):
    """A rectangle of cells: the first, and how many lie along each axis. Both are in the order x, y, z, w."""

    origin: tuple[int, ...]
    size: tuple[int, ...]


class World:
    """A grid of cells under some rules, made by `Rules.world`.

    `world["alive"]` is a copy of a layer as an array, indexed `[y, x]`, and assigning to it replaces the layer. A
    world prints as its rows, and shows as a picture in a notebook. Its work releases the GIL and answers Ctrl-C.
    """

    def __init__(self, native: _native.World, limits: Limits, cancel_when: Callable[[], object] | None) -> None:
        self._native, self._limits = native, limits
        self.cancel_when = cancel_when

    def step(self, steps: int = 1, rule: str | None = None) -> None:
        """Steps the named rule so many times, or else the file's first."""
        self._native.step(_convert.count("steps", steps, bits=63), rule, self.cancel_when)

    def run(self) -> dict[str, Any]:
        """Carries out the rest of the file, and gives its reports. A name reported more than once has a list."""
        made: list[tuple[str, Value, str]] = []
        self._native.run(made, self.cancel_when)
        reports: dict[str, list[Value]] = {}
        for name, value, _ in made:
            reports.setdefault(name, []).append(value)
        return {name: values if len(values) > 1 else values[0] for name, values in reports.items()}

    def measures(self) -> dict[str, Any]:
        """Each `measure` of the rule file, with its value now. An absent one is `None`."""
        return dict(self._native.measures())

    def series(self, steps: int, every: int = 1, rule: str | None = None) -> list[dict[str, Any]]:
        """Takes some steps, and gives a row for now, for `every` so many steps and for the last.

        A row has `step` and the measures, or the population if there are none.
        """
        steps, every = _convert.count("steps", steps, bits=63), _convert.count("every", every, least=1)
        rows = [self._row()]
        for done in range(0, steps, every):
            self.step(min(every, steps - done), rule)
            rows.append(self._row())
        return rows

    def _row(self) -> dict[str, Any]:
        return {"step": self.steps, **(self.measures() or {"population": self.population})}

    @property
    def rules(self) -> "Rules":
        """The rules, with the params that a save has set."""
        from ._rules import Rules

        return Rules(self._native.rules())

    @property
    def steps(self) -> int:
        """The number of completed steps."""
        return self._native.steps()

    @property
    def population(self) -> int | None:
        """The number of cells that are not blank, or `None` if an endless background is not blank."""
        return self._native.population()

    @property
    def bounds(self) -> Window:
        """All of the grid, cut on each endless axis to the cells that differ from the background."""
        return Window(*map(tuple, self._native.bounds()))

    @property
    def window(self) -> Window:
        """What `world[name]` holds: the bounds, grown to hold the arrays that the world was given."""
        return Window(*map(tuple, self._native.window()))

    def get(self, layer: str, x: int, y: int = 0) -> Value:
        """The value of a layer or a top-level `let` at a column and a row. An enum's is its name."""
        return self._native.get(layer, x, y)

    def read(self, layer: str, window: tuple[Sequence[int], Sequence[int]] | None = None) -> NDArray[Any]:
        """A layer or a top-level `let` in a window, such as `((x, y), (width, height))`. Off the grid it is blank."""
        origin, size = window or self.window
        size = [_convert.count("size", side) for side in size]
        return self._native.read(layer, (origin, size)).reshape(size[::-1])

    def write(self, layer: str, values: ArrayLike, origin: Sequence[int] = ()) -> None:
        """Overwrites the part of a layer that starts at the cell `(x, y)`, or else at 0."""
        self._native.write(layer, _convert.array(values), origin)

    def __getitem__(self, layer: str) -> NDArray[Any]:
        try:
            return self.read(layer)
        except UsageError as error:
            raise UnknownLayerError(*error.args) from None

    def __setitem__(self, layer: str, values: ArrayLike) -> None:
        origin, size = self.window
        array = _convert.array(np.broadcast_to(values, size[::-1]) if np.ndim(values) == 0 else values)
        if array.shape == size[::-1]:
            self._native.write(layer, array, origin)
        else:
            self._native.replace(layer, array)

    def keys(self) -> list[str]:
        """The layers' names, so that `dict(world)` has every layer."""
        return [name for name, *_ in self._native.rules().layers()]

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def copy(self) -> Self:
        """The same world, to go on by itself. No cells are copied until one of the two changes."""
        return type(self)(self._native.copy(), self._limits, self.cancel_when)

    __copy__ = copy

    def __deepcopy__(self, memo: object) -> Self:
        return self.copy()

    def save(self) -> str:
        """The whole world as text, as `ca run -o FILE.json` writes it. `Rules.world` continues from it exactly."""
        return self._native.save()

    def png(self, scale: int | None = None) -> bytes:
        """A picture, with `scale` pixels along a cell's side, or else up to 16 that fit 800 in all."""
        return self._native.png(_scale(scale))

    def gif(self, steps: int, every: int = 1, scale: int | None = None) -> bytes:
        """Takes some steps, and gives an animation: the start, `every` so many steps, and the last."""
        steps, every = _convert.count("steps", steps, bits=63), _convert.count("every", every, least=1)
        return self._native.gif(steps, every, _scale(scale), self.cancel_when)

    def __getstate__(self) -> tuple[Any, ...]:
        return self._native.rules().to_json(), self.save(), self._limits, self._native.loaded()

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        rules, save, self._limits, loaded = state
        self._native = _native.Rules.from_json(rules).world(save, [], _convert.options(self._limits), None)
        self.cancel_when = None
        if loaded:
            self._native.set_loaded(loaded)

    def __str__(self) -> str:
        return self._native.rows()

    def __repr__(self) -> str:
        return f"<World of {self._native.rules().name().strip('<>')} at step {self.steps}>"

    def _repr_png_(self) -> bytes | None:
        """For a notebook, which falls back on `repr` if the world is too large to paint."""
        try:
            return self.png()
        except Error:
            return None


def _scale(scale: int | None) -> int | None:
    return None if scale is None else _convert.count("scale", scale, least=1, bits=32)
