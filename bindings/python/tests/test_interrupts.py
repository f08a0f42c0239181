"""The GIL, Ctrl-C and `cancel_when`. None of these runs would end by itself."""

import threading

import pytest

import cellrule
from cellrule import Rules

NOISE = "grid torus(64, 64)\nlayer a\nrule flip { a = a xor chance(0.5) }\n"
FOREVER = 10**15


def test_ctrl_c_leaves_the_whole_steps_and_the_world_goes_on(ctrl_c):
    world, plain = Rules.parse(NOISE).world(), Rules.parse(NOISE).world()
    with pytest.raises(KeyboardInterrupt):
        ctrl_c()
        world.step(FOREVER)
    assert world.steps > 0
    world.step()
    plain.step(world.steps)
    assert world.save() == plain.save()


@pytest.mark.parametrize(
    "script",
    [
        f"run flip {FOREVER} times",
        "var n = 0\nwhile n >= 0 { n = n + 1 }",
        # A slow start has the trials shared out, and only the last is endless.
        f"report n = sum(trial {{ run flip (if k == 9 then {FOREVER} else 30) times; step }} for k in 0..9)",
    ],
)
def test_ctrl_c_ends_a_run_or_a_set_up(ctrl_c, script):
    rules = Rules.parse(NOISE + script)
    with pytest.raises(KeyboardInterrupt):
        ctrl_c()
        rules.world(threads=4).run()


def test_cancel_when_ends_a_run_on_another_thread_and_takes_it_back():
    stop = threading.Event()
    world = Rules.parse(f"{NOISE}run flip {FOREVER} times").world(cancel_when=stop.is_set)
    threading.Timer(0.2, stop.set).start()
    with pytest.raises(cellrule.Cancelled, match="cancelled at step"):
        world.run()
    assert (world.steps, world.population) == (0, 0)
