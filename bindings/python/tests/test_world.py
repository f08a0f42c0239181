"""Rules and worlds: results, errors, pickles and pictures."""

import copy
import doctest
import pickle
from pathlib import Path

import numpy as np
import pytest

import cellrule
from cellrule import Rules

PROJECT = Path(__file__).parents[3]
GLIDER = ".#.\n..#\n###\n"


def test_the_manual_works_word_for_word():
    for results in doctest.testfile(str(PROJECT / "docs/python.md"), False), doctest.testmod(cellrule):
        assert results.attempted > 0
        assert results.failed == 0


def test_a_puzzle_is_solved_from_a_path_a_text_or_bytes():
    rules, path = Rules.load(PROJECT / "rules/day23.rules"), PROJECT / "samples/day23.txt"
    for given in path, path.read_text(), path.read_text().encode("utf-16"):
        assert rules.world(given).run() == {"part1": 110, "part2": 20}


def test_each_kind_of_value_arrives_as_its_own_type():
    world = Rules.parse("""
        layer on
        layer kind: { rock, sand }
        measure share = mean(on)
        measure lit = count(on)
        legend { "." blank, "#" on }
        report any_on = any(on)
        report third = 1.0 / 3
        report text = "a, b"
        report numbers = [n * count(on) for n in 1..3]
        for n in 1..2 { report again[n] = n }
    """).world("#...")
    expected = {"any_on": True, "third": 1 / 3, "text": "a, b", "numbers": "1,2,3", "again[1]": 1, "again[2]": 2}
    assert repr(world.run()) == repr(expected)
    assert repr(world.measures()) == repr({"share": 0.25, "lit": 1})


def test_params_take_python_and_numpy_values():
    rules = Rules.parse('param n = 1\nparam p = 0.5\nparam b = false\nparam l = [1]\nparam s = "a"\nparam d = N')
    changed = rules.with_params(n=np.int8(-3), p=2e-05, b=True, l=np.arange(2), s="x y").with_param("d", "SE")
    assert changed.params == {"n": "-3", "p": "0.00002", "b": "true", "l": "[0, 1]", "s": '"x y"', "d": "SE"}
    assert rules.params["n"] == "1"


def test_a_series_has_the_start_each_stride_and_the_end():
    world = Rules.shipped("life").world()
    assert [tuple(row.values()) for row in world.series(5, every=2)] == [(0, 5), (2, 7), (4, 8), (5, 9)]


def test_an_error_has_its_kind_its_place_and_a_hint_in_pythons_terms():
    life, counter = Rules.shipped("life"), Rules.parse("layer n: 0..3\nrule up { n = n + 1 }")
    for kind, fail, message in [
        (
            cellrule.RulesError,
            lambda: Rules.parse("layer alive\nalive = alvie"),
            r"(?s)2 \| alive = alvie.*`alive`",
        ),
        (cellrule.RulesError, lambda: life.with_params(n=1), "no param named `n`"),
        (cellrule.InputError, lambda: life.world(".#\n.?"), "<input>:2:2"),
        (FileNotFoundError, lambda: life.world(Path("absent.txt")), "absent.txt"),
        (cellrule.InputError, lambda: life.world(PROJECT / "samples/day10.txt"), "day10.txt:1:"),
        (cellrule.InputError, lambda: life.world(str(PROJECT / "samples/day23.txt")), "give Path"),
        (cellrule.UsageError, lambda: Rules.shipped("rope").world([[1]]), "an array cannot be their input"),
        (cellrule.UsageError, lambda: life.world(engine="fast"), "planes, reference or hashlife"),
        (cellrule.UsageError, lambda: life.world().step(-1), "`steps` must be from 0"),
        (cellrule.UsageError, counter.world, "give an array, a text or a path"),
        (cellrule.RunError, lambda: counter.world([[0, 3]]).step(), "in step 1, at cell 1,0"),
        (cellrule.LimitError, lambda: life.world(max_steps=3).step(4), "`max_steps=` sets the maximum"),
        (cellrule.LimitError, lambda: life.world().read("alive", ((0, 0), (10**9, 10**9))), "of memory"),
        (TypeError, lambda: life.world(sed=1), "no option 'sed'"),
    ]:
        with pytest.raises(kind, match=message) as caught:
            fail()
        assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_what_is_amiss_in_an_input_is_a_warning():
    with pytest.warns(cellrule.RulesWarning, match="`!`"):
        assert Rules.shipped("life").world("x = 3, y = 1\n3o").population == 3


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda world: pickle.loads(pickle.dumps(world))])
def test_a_copy_or_a_pickle_goes_on_exactly_and_by_itself(tmp_path, duplicate):
    path = tmp_path / "drift.rules"
    path.write_text("grid plane\nlayer a\nparam p = 0.0\nvar n = 0\nrule t { a = a@W and chance(p)\nn = n + 1 }")
    world = Rules.load(path).with_params(p=0.9).world(np.ones((9, 9)), seed=5, max_steps=50)
    path.unlink()
    world.step(2)
    other = duplicate(world)
    other.step(3)
    assert world.steps == 2
    world.step(3)
    assert (other.save(), other.window, other.rules.params) == (world.save(), world.window, {"p": "0.9"})
    assert 0 < other.population < 81
    with pytest.raises(cellrule.LimitError):
        other.step(60)


def test_a_world_prints_as_rows_and_shows_as_a_picture():
    rules = pickle.loads(pickle.dumps(Rules.from_rulestring("B3/S23")))
    world = rules.world(GLIDER)
    assert (str(world), repr(world), repr(rules)) == (GLIDER, "<World of B3/S23 at step 0>", "<Rules B3/S23>")
    assert world._repr_png_() == world.png(16)
    assert str(rules.world(world.png(1))) == GLIDER
    assert world.gif(4).startswith(b"GIF89a")
    assert world.steps == 4


def test_the_tools_format_check_test_and_explain():
    life = Rules.shipped("life")
    assert cellrule.tools.format("layer  a,b") == "layer a, b\n"
    assert "unknown-name" in str(cellrule.tools.check("layer a\na = b"))
    assert life.test_examples() == life.text.count("\nexample ")
    assert "went from true to false" in life.explain("###", cell=(0, 0))
