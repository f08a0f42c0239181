"""Times Life on a torus, from an array to an array, beside the usual way with `numpy.roll`.

python benchmark.py [SIDE [STEPS]]
"""

import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

import cellrule

LIFE = """
grid torus
layer alive
rule tick {
  let n = count(alive around moore)
  alive = n == 3 or (alive and n == 2)
}
"""


def with_cellrule(cells: NDArray[Any], steps: int) -> NDArray[Any]:
    world = cellrule.Rules.parse(LIFE).world(cells, threads=1)
    world.step(steps)
    return world["alive"]


def with_eight_rolls(cells: NDArray[Any], steps: int) -> NDArray[Any]:
    """As Life is usually written, on bytes."""
    shifts = [(dy, dx) for dy in (-1, 0, 1) for dx in (-1, 0, 1) if dy or dx]
    for _ in range(steps):
        n = sum(np.roll(cells, shift, (0, 1)) for shift in shifts)
        cells = ((n == 3) | (cells.view(bool) & (n == 2))).view(np.uint8)
    return cells


def with_four_rolls(cells: NDArray[Any], steps: int) -> NDArray[Any]:
    """Sums the columns and then the rows, which halves the work."""
    for _ in range(steps):
        columns = cells + np.roll(cells, 1, 0) + np.roll(cells, -1, 0)
        n = columns + np.roll(columns, 1, 1) + np.roll(columns, -1, 1)
        cells = ((n == 3) | (cells.view(bool) & (n == 4))).view(np.uint8)
    return cells


def main(side: int = 1024, steps: int = 1000) -> None:
    soup = np.random.default_rng(0).integers(0, 2, (side, side), dtype=np.uint8)
    ways: list[Callable[[NDArray[Any], int], NDArray[Any]]] = [
        with_cellrule,
        with_eight_rolls,
        with_four_rolls,
    ]
    times: list[list[float]] = [[] for _ in ways]
    for _ in range(5):
        results = []
        for way, taken in zip(ways, times, strict=True):
            started = time.thread_time()
            results.append(way(soup, steps))
            taken.append(time.thread_time() - started)
        if not all(np.array_equal(result, results[0]) for result in results):
            sys.exit("the results differ")
    medians = np.median(times, axis=1)
    for way, median in zip(ways, medians, strict=True):
        print(f"{way.__name__:17} {1000 * median:8.1f} ms {median / medians[0]:6.1f} times")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
