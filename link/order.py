#!/usr/bin/env python3
"""Rewrites `link/order.txt`: the functions that the shipped rules call, those that most of them call first.

Run it from the project's root, on GNU/Linux with valgrind, after `cargo build --release`.
"""

import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

CA = "target/release/ca"
# valgrind hides AVX-512 from the program.
UNSEEN = ["*9with_avx2*", "*11with_avx512*", "*11with_funnel*"]
# A function that fewer rules call is not worth a place.
FEWEST_CALLERS = 2


def arguments(rules: Path) -> list[str]:
    """A puzzle runs on its largest input, and any other world takes a few steps."""
    inputs = sorted(Path("tests/cases", rules.stem).glob("*.txt"), key=lambda path: path.stat().st_size)
    return [str(rules), *([str(inputs[-1])] if inputs else ["--steps", "20"])]


def pattern(symbol: str) -> str:
    """The symbol without the hashes that change from one build to the next."""
    if symbol.startswith("_ZN"):
        return re.sub(r"17h[0-9a-f]{16}E.*", "17h*", symbol)
    return re.sub(r"Cs[0-9A-Za-z]+_", "Cs*_", symbol)


def called(rules: Path) -> set[str]:
    with tempfile.NamedTemporaryFile("r") as profile:
        options = ["--demangle=no", "--compress-strings=no", "--separate-recs=1", f"--callgrind-out-file={profile.name}"]
        command = ["valgrind", "--tool=callgrind", *options, CA, "run", "--threads=1", *arguments(rules)]
        subprocess.run(command, check=True, capture_output=True)
        return {pattern(symbol) for symbol in re.findall(r"^fn=(_(?:ZN|R)\S+)$", profile.read(), re.M)}


def main() -> None:
    callers = Counter(name for rules in Path("rules").glob("*.rules") for name in called(rules))
    names = sorted((name for name in callers if callers[name] >= FEWEST_CALLERS), key=lambda name: (-callers[name], name))
    Path("link/order.txt").write_text("\n".join([*UNSEEN, *names, ""]))


if __name__ == "__main__":
    main()
