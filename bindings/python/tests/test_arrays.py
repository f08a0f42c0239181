"""Arrays in and out, against NumPy's own stepping."""

import itertools

import numpy as np
import pytest

import cellrule
from cellrule import Rules

HEIGHTS = Rules.parse("""
grid torus
layer h: -1000..1000
layer wet
layer kind: { rock, sand }
legend { "." blank, "~" wet }
let start = h * 2
rule slide { h = h@W }
""")


@pytest.mark.parametrize("shape", [(130,), (67, 129), (5, 6, 70), (3, 4, 5, 6)])
def test_a_torus_of_any_dimensions_steps_as_numpy_does(shape):
    rules = Rules.parse(f"grid torus in {len(shape)}d\nlayer a\nrule tick {{ a = count(a around moore) % 3 == 1 }}")
    cells = np.random.default_rng(1).random(shape) < 0.4
    world = rules.world(cells)
    world.step(3)
    shifts = [shift for shift in itertools.product((-1, 0, 1), repeat=len(shape)) if any(shift)]
    for _ in range(3):
        cells = sum(np.roll(cells, shift, range(len(shape))) for shift in shifts) % 3 == 1
    np.testing.assert_array_equal(world["a"], cells, strict=True)


@pytest.mark.parametrize("dtype", ["i1", "u1", ">i2", "u2", "i4", ">u4", "i8", "u8", "f2", "f4", ">f8"])
def test_any_type_and_layout_gives_the_same_cells(dtype):
    values = np.arange(120).reshape(6, 20).astype(dtype)
    for view in [values, values.T, values[::-2, 1::3], np.asfortranarray(values), values.tolist()]:
        np.testing.assert_array_equal(HEIGHTS.world(view)["h"], view)


def test_layers_are_read_and_assigned_by_name():
    world = HEIGHTS.world("~.\n..", layers={"h": [[1, -2], [3, 400]]})
    assert world["start"].tolist() == [[2, -4], [6, 800]]
    world["h"] += 1
    world["kind"] = 1
    world.write("wet", [[True]], (1, 1))
    world["h"][0, 0] = 99
    world.step()
    cells = {name: array.tolist() for name, array in dict(world).items()}
    assert cells == {
        "h": [[-1, 2], [401, 4]],
        "wet": [[True, False], [False, True]],
        "kind": [[1, 1], [1, 1]],
    }
    assert [world[name].dtype for name in world] == [np.int16, np.bool_, np.int8]
    assert [world.get(name, 0, 1) for name in world] == [401, False, "sand"]
    assert HEIGHTS.layers[2] == ("kind", 0, 1, np.int8, ("rock", "sand"))


def test_on_a_plane_an_array_keeps_its_shape_until_cells_leave_it():
    cells = np.zeros((5, 6), bool)
    cells[:3, :3] = [[0, 1, 0], [0, 0, 1], [1, 1, 1]]
    world = Rules.shipped("life").world(cells)
    world.step(4)
    np.testing.assert_array_equal(world["alive"], np.roll(cells, (1, 1), (0, 1)))
    world.step(36)
    assert (world.bounds, world.window) == (((10, 10), (3, 3)), ((0, 0), (13, 13)))
    np.testing.assert_array_equal(world.read("alive", world.bounds), cells[:3, :3])
    world["alive"] = np.ones((2, 2))
    assert world.bounds == ((0, 0), (2, 2))
    world["alive"] = 0
    assert world.read("alive", world.bounds).shape == (0, 0)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([[0, 0], [1001, 0]], "1001 at cell 0,1, and `h` holds -1000..1000"),
        ([[0, 0.5], [0, 0]], "0.5 at cell 1,0"),
        ([[0, 0], [0, np.nan]], "NaN at cell 1,1"),
        (np.ma.masked_equal([[0, 7], [0, 0]], 7), "masked at cell 1,0"),
        (np.zeros((3, 2)), "cell 0,2 is not on the grid"),
        (np.zeros((2, 1)), "cell 1,0 has no value"),
        (np.zeros((0, 0)), "cell 0,0 has no value"),
        ([["a", "b"], ["c", "d"]], "holds <U1"),
        (np.zeros((2, 2), complex), "holds complex128"),
        (np.zeros((1,) * 5), "1 to 4 dimensions"),
    ],
)
def test_a_wrong_array_names_the_cell_and_changes_nothing(values, message):
    world = HEIGHTS.world([[1, 2], [3, 4]])
    with pytest.raises(cellrule.InputError, match=message):
        world["h"] = values
    assert world["h"].tolist() == [[1, 2], [3, 4]]


def test_an_unknown_layer_is_a_key_error_with_a_hint():
    with pytest.raises(KeyError) as caught:
        HEIGHTS.world([[0]])["wat"]
    assert str(caught.value).splitlines() == [
        "there is no layer named `wat`",
        " = hint: did you mean `wet`?",
    ]


@pytest.mark.parametrize("dtype", ["?", "i1", "u1", ">i2", "<u2", "<i4", ">u4", ">i8", "<u8", ">f2", "<f4", ">f8"])
def test_the_files_that_numpy_writes_are_inputs(tmp_path, dtype):
    rules, path = Rules.parse("grid box in 3d\nlayer a: 0..99"), tmp_path / "a.npy"
    values = np.arange(24).reshape(2, 3, 4).astype(dtype)
    for array, version in [(values, (1, 0)), (values.T, (2, 0)), (values[:1], (3, 0))]:
        with path.open("wb") as file:
            np.lib.format.write_array(file, array, version)
        np.testing.assert_array_equal(rules.world(path)["a"], array)


def test_numpy_reads_what_the_command_exports(ca, tmp_path):
    (tmp_path / "a.rules").write_text(HEIGHTS.text)
    heights = np.arange(-600, 600).reshape(12, 100)
    np.savetxt(tmp_path / "in.csv", heights)
    ca("run a.rules --layer h=in.csv --steps 1 --export h=h.csv --export h=h.npy --export all.npz")
    expected, archive = np.roll(heights, 1, 1).astype(np.int16), dict(np.load(tmp_path / "all.npz"))
    assert {name: array.dtype for name, array in archive.items()} == {it.name: it.dtype for it in HEIGHTS.layers}
    for array in archive["h"], np.load(tmp_path / "h.npy"), np.loadtxt(tmp_path / "h.csv", np.int16, delimiter=","):
        np.testing.assert_array_equal(array, expected, strict=True)
