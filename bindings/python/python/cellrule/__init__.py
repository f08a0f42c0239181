"""A rule language for grid worlds, and its fast interpreter.

>>> world = Rules.shipped("life").world([[0, 0, 0], [1, 1, 1], [0, 0, 0]])
>>> world.step()
>>> world["alive"].astype(int).tolist()
[[0, 1, 0], [0, 1, 0], [0, 1, 0]]
"""

from . import tools
from ._convert import Limits, Value
from ._native import VERSION
from ._rules import Layer, Rules
from ._sweep import sweep
from ._world import Window, World
from .errors import (
    Cancelled,
    Error,
    InputError,
    LimitError,
    RulesError,
    RulesWarning,
    RunError,
    UnknownLayerError,
    UsageError,
)

__version__ = VERSION

__all__ = [
    "Cancelled",
    "Error",
    "InputError",
    "Layer",
    "LimitError",
    "Limits",
    "Rules",
    "RulesError",
    "RulesWarning",
    "RunError",
    "UnknownLayerError",
    "UsageError",
    "Value",
    "Window",
    "World",
    "sweep",
    "tools",
]
