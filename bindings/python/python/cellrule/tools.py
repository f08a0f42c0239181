"""Aids to writing rule files."""

import json
from typing import Any

from . import _native


def format(text: str) -> str:
    """The text of a rule file in the one layout."""
    return _native.format(text)


def check(text: str) -> Any:
    """The errors and warnings of a rule file's text, as `ca check --json` gives them."""
    return json.loads(_native.check(text))
