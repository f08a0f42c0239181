"""Many runs of one rule file, with the rows that `ca sweep` writes. An executor decides where each is made."""

import functools
import itertools
import os
import re
import threading
import warnings
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any, NamedTuple, Unpack

import numpy as np
from numpy.typing import ArrayLike

from . import _convert, _native
from ._convert import Input, Limits, Param, Value
from ._rules import Rules
from .errors import Error, InputError, RulesWarning, UsageError

_Settings = tuple[tuple[str, str], ...]


def sweep(
    rules: Rules,
    input: Input = None,
    *,
    vary: Mapping[str, Iterable[Param]] | None = None,
    seeds: int | Iterable[int] = 1,
    layers: Mapping[str, ArrayLike] | None = None,
    executor: Executor | None = None,
    **limits: Unpack[Limits],
) -> list[dict[str, Any]]:
    """Carries out the rules for every combination of the params in `vary`, with each seed.

    `seeds` is how many, from 0, or the seeds themselves. The rest is as for `Rules.world`, and limits are for each run.

    A row has the params, `seed`, the reports and `error`, which is `None` unless the run failed. The first param
    changes slowest and the seed fastest, on any executor. `pandas.DataFrame` takes the rows.

    Without an `executor`, the runs share `threads` threads, or else one for each core. With one, such as a Dask
    client's `get_executor()`, each run has `threads` threads, or else one.
    """
    if not isinstance(rules, Rules):
        raise TypeError(f"`rules` must come from Rules.parse, load or shipped, and is a {type(rules).__name__}")
    axes = {name: _values(rules, name, values) for name, values in (vary or {}).items()}
    numbers = seeds if isinstance(seeds, Iterable) else range(_convert.count("seeds", seeds, least=1))
    runs = list(itertools.product(*axes.values(), [_convert.count("seed", seed) for seed in numbers]))
    options = _convert.options(limits)
    with ExitStack() as stack:
        if executor is None:
            threads = limits.get("threads") or os.cpu_count() or 1
            executor = stack.enter_context(ThreadPoolExecutor(threads))
            options["threads"] = threads // max(len(runs), 1)
        model = _Model(rules, input, layers or {}, {**options, "threads": options["threads"] or 1})
        # After Ctrl-C or a failure of the executor's, no run is left to go on.
        stack.callback(model.stop.set)
        futures: list[Future[_Outcome]] = []
        stack.callback(lambda: [future.cancel() for future in futures if not future.done()])
        for *values, seed in runs:
            settings = tuple(_convert.settings(dict(zip(axes, values, strict=True))))
            futures.append(executor.submit(_run, model, settings, seed))
        outcomes = [future.result() for future in futures]
    _test_input(outcomes)
    return _rows([*(f"param.{name}" if name in ("seed", "error") else name for name in axes), "seed"], runs, outcomes)


def _values(rules: Rules, name: str, values: Iterable[Param]) -> list[Any]:
    """The values of one param as its column has them. A mistake that is no run's own is refused here."""
    if name not in rules.params:
        rules.with_param(name, 0)
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise TypeError(f"`{name}` needs a list of values, such as numpy.linspace(0.5, 0.7, 9), not {values!r}")
    plain: list[Any] = [value.tolist() if isinstance(value, np.generic | np.ndarray) else value for value in values]
    number = re.fullmatch(r"-?\d+(\.\d+)?", rules.params[name])
    if not number:
        return [value if isinstance(value, str | int | float) else _convert.spell(value) for value in plain]
    kind, noun = (float, "numbers") if number[1] else (int, "whole numbers")
    for value in plain:
        if type(value) not in (int, float) or not np.isfinite(float(value)) or kind(value) != value:
            raise UsageError(f"cannot vary `{name}`: it takes {noun}, and {value!r} is not one")
    return [kind(value) for value in plain]


class _Stop(threading.Event):
    """Ends the runs of this process. Another process gets one that is never set, and finishes its run."""

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return _Stop, ()


class _Model:
    """What all runs share. It holds the rules' text and the input's bytes, so a worker needs no file."""

    def __init__(self, rules: Rules, input: Input, layers: Mapping[str, ArrayLike], options: dict[str, object]) -> None:
        self.rules = rules._native.to_json()
        self.input = _convert.world_input(input)
        self.layers = [(name, _convert.array(values)) for name, values in layers.items()]
        self.options = options
        self.stop = _Stop()


class _Outcome(NamedTuple):
    reports: dict[str, Value]
    error: Error | None
    """Set if the run failed."""
    warnings: list[str] | None
    """`None` if the world could not be made."""


@functools.lru_cache(maxsize=16)
def _checked(rules: str, settings: _Settings | None = None) -> _native.Rules:
    """A combination's rules are checked once in each process, and not for every seed."""
    return _checked(rules).with_params(settings) if settings else _native.Rules.from_json(rules)


def _run(model: _Model, settings: _Settings, seed: int) -> _Outcome:
    made: list[tuple[str, Value, str]] = []
    error, world, is_stopped = None, None, model.stop.is_set
    try:
        rules = _checked(model.rules, settings)
        world = rules.world(model.input, model.layers, {**model.options, "seed": seed}, is_stopped)
        world.run(made, is_stopped)
    except Error as failure:
        # Its traceback would keep the world alive.
        error = failure.with_traceback(None)
    reports: dict[str, list[tuple[Value, str]]] = {}
    for name, value, text in made:
        reports.setdefault(name, []).append((value, text))
    cells = {name: " ".join(text for _, text in each) if each[1:] else each[0][0] for name, each in reports.items()}
    return _Outcome(cells, error, world.warnings() if world else None)


def _test_input(outcomes: list[_Outcome]) -> None:
    """Gives one world's warnings. If there was none, and for one fault of the input, that is no run's own."""
    given = next((outcome.warnings for outcome in outcomes if outcome.warnings is not None), None)
    for warning in given or []:
        warnings.warn(warning.removeprefix("warning: "), RulesWarning, stacklevel=3)
    errors = list({str(outcome.error): outcome.error for outcome in outcomes}.values())
    if given is None and len(errors) == 1 and isinstance(errors[0], InputError | UsageError):
        raise errors[0]


def _rows(keys: list[str], runs: list[tuple[Any, ...]], outcomes: list[_Outcome]) -> list[dict[str, Any]]:
    names = itertools.chain.from_iterable(outcome.reports for outcome in outcomes)
    headings = {name: f"report.{name}" if name in keys or name == "error" else name for name in names}
    return [
        dict(zip(keys, run, strict=True))
        | {heading: outcome.reports.get(name) for name, heading in headings.items()}
        | {"error": outcome.error and outcome.error.brief}
        for run, outcome in zip(runs, outcomes, strict=True)
    ]
