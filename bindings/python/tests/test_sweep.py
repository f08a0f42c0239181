"""Sweeps: their rows, and the same rows from any executor."""

import multiprocessing
import os
import signal
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pandas
import pytest
from distributed import Client, LocalCluster

import cellrule
from cellrule import Rules, sweep

TEXT = """
param size = 8
param p = 0.5
grid torus(size, size)
layer on
on = chance(p)
rule flip { on = on xor (on@W and chance(p)) }
run flip 20 times
report share = mean(on)
report seed = any(on)
report per_cell = 1000 / count(on)
report corners = [on[0, 0], on[1, 1]]
"""
RULES = Rules.parse(TEXT)
PLAN = {"vary": {"p": np.linspace(0, 0.5, 3), "size": [4, 9]}, "seeds": 2}
# Without a dashboard, the scheduler still serves its health at this address.
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}


def test_a_row_is_that_single_run_and_a_failure_keeps_its_earlier_reports():
    rows = sweep(RULES, **PLAN)
    columns = ["p", "size", "seed", "share", "report.seed", "per_cell", "corners", "error"]
    assert [list(row) for row in rows] == [columns] * 12
    assert [tuple(row.values())[:3] for row in rows[2:5]] == [(0.0, 9, 0), (0.0, 9, 1), (0.25, 4, 0)]
    assert (rows[0]["share"], rows[0]["per_cell"]) == (0.0, None)
    assert "zero" in rows[0]["error"]
    for row in rows[-2:]:
        reports = RULES.with_params(p=row["p"], size=row["size"]).world(seed=row["seed"]).run()
        assert list(row.values())[3:] == [*reports.values(), None]
    assert rows[-1]["share"] != rows[-2]["share"]


def test_an_input_and_its_layers_reach_other_processes(tmp_path):
    rules, path = (
        Rules.parse('layer a, h: 0..99\nlegend { "." blank, "#" a }\nparam k = 1\nreport n = k * sum(h * a)'),
        tmp_path / "a.txt",
    )
    path.write_text("#.#")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        rows = sweep(rules, path, layers={"h": [[10, 20, 30]]}, vary={"k": [1, 2]}, seeds=[7], executor=executor)
        assert sweep(RULES, **PLAN, executor=executor) == sweep(RULES, **PLAN, threads=3)
    assert rows == [{"k": 1, "seed": 7, "n": 40, "error": None}, {"k": 2, "seed": 7, "n": 80, "error": None}]


def test_a_mistake_that_is_no_runs_own_is_raised():
    for kind, arguments, message in [
        (cellrule.RulesError, {"vary": {"sise": [1]}}, "did you mean `size`"),
        (cellrule.UsageError, {"vary": {"size": [4, 4.5]}}, "takes whole numbers, and 4.5"),
        (TypeError, {"vary": {"p": "0.5..0.7/9"}}, "needs a list of values"),
        (cellrule.InputError, {"input": "?", "seeds": 3}, "`?`"),
    ]:
        with pytest.raises(kind, match=message):
            sweep(RULES, **arguments)


def test_ctrl_c_ends_the_runs_that_are_under_way(ctrl_c):
    endless = Rules.parse(TEXT.replace("20 times", f"{10**15} times"))
    with ThreadPoolExecutor(2) as executor:
        with pytest.raises(KeyboardInterrupt):
            ctrl_c()
            sweep(endless, seeds=50, executor=executor)
        assert executor.submit(int).result() == 0


def test_the_rows_are_those_of_the_command(ca, tmp_path):
    path = tmp_path / "flip.rules"
    path.write_text(TEXT)
    ca("sweep flip.rules --vary p=0..0.5/3 --vary size=4,9 --seeds 2 -o out.csv", code=1)
    written = pandas.read_csv(tmp_path / "out.csv")
    ours = pandas.DataFrame(sweep(Rules.load(path), **PLAN))
    pandas.testing.assert_frame_equal(ours, written, check_exact=True)


class Killer(Executor):
    """Passes runs on to another executor. The first worker to reach the tenth is killed, with the runs it holds."""

    def __init__(self, inner, note):
        self.inner, self.note, self.count = inner, note, 0

    def submit(self, work, /, *arguments):
        self.count += 1
        note = self.note if self.count == 10 else None

        def run(*arguments):
            if note and not note.exists():
                note.write_text(str(os.getpid()))
                os.kill(os.getpid(), signal.SIGKILL)
            return work(*arguments)

        return self.inner.submit(run, *arguments)


def test_two_dask_workers_give_the_local_rows_also_when_one_is_killed(tmp_path):
    plan, note = {**PLAN, "seeds": 8}, tmp_path / "killed"
    local = sweep(RULES, **plan)
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as cluster,
        Client(cluster) as client,
    ):
        workers = client.run(os.getpid).values()
        assert sweep(RULES, **plan, executor=client.get_executor()) == local
        assert sweep(RULES, **plan, executor=Killer(client.get_executor(), note)) == local
    assert int(note.read_text()) in workers
