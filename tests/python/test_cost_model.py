"""The fitted cost model, on the built-in loops with speedups that follow known weights."""

import numpy as np
import pytest
import simdgym
from agent_support import planted_sweep
from simdgym.agents import Agent, CostModelRecipe, train
from simdgym.agents._loops import Loops
from simdgym.agents._tasks import read_tasks
from simdgym.agents.cost_model import _report
from simdgym.agents.cost_model._recipe import FITS, FORMS
from simdgym.agents.cost_model._training import Samples, fit_weights, samples_of


def speedups_by(form, seed):
    # By action: the weight of an access at unit stride, and of any other instruction.
    weights = np.random.default_rng(seed).uniform(0.2, 1, (36, 2))

    def speedups_of(rows, grid):
        loops = Loops(rows[[rows[:, -1].argmax()]])
        [[units]], [[count]] = loops["unit_accesses"], np.maximum(loops["instructions"], 1)
        # A multiply-add counts twice.
        count = max(count, rows[rows[:, -1].argmax(), 3:15].sum())
        sums = weights @ [units, count - units]
        by_form = {"cost": max(loops["scalar_cost"].item(), 1) / sums, "speedup": sums}
        return [1, 1, *by_form.get(form, 8 * sums / count)[2:]]

    return speedups_of


@pytest.fixture(scope="module")
def sweeps(tmp_path_factory, any_seed):
    folder = tmp_path_factory.mktemp("costs")
    return {form: planted_sweep(folder / form, speedups_by(form, any_seed)) for form in FORMS}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("fit", FITS)
def test_a_form_fits_what_follows_it(sweeps, form, fit):
    tasks = read_tasks(sweeps[form], "loops", "kernel", "train")
    samples = samples_of(tasks, tasks.factors.index((8, 2)))
    for estimated in _report.estimates(form, fit, samples):
        assert np.median(abs(estimated / samples.speedups[:, 0] - 1)) < 0.05


def test_nnls_alone_keeps_the_weights_positive(any_seed):
    inputs = np.random.default_rng(any_seed).uniform(0, 1, (200, 2))
    signs = {fit: np.sign(fit_weights(fit, inputs, inputs @ [3, -2])).tolist() for fit in FITS}
    assert signs == {"least-squares": [1, -1], "nnls": [1, 0], "svr": [1, -1]}


def test_a_loop_that_is_left_out_has_no_part_in_its_estimate():
    tasks = read_tasks(simdgym.BUILTIN_SWEEP, "loops", "kernel", "train")
    loops, speedups = samples_of(tasks, tasks.factors.index((8, 1)))
    changed = np.vstack([speedups[:1] + 9, speedups[1:]])
    first, second = (
        _report.estimates("share", "least-squares", Samples(loops, each))
        for each in (speedups, changed)
    )
    assert (first[0][0] < second[0][0], first[1][0] == second[1][0]) == (True, True)


def test_the_figures():
    measured, estimated = np.array([0.5, 2, 4, 4]), np.array([2, 0.5, 0.5, 8])
    correlation, *rest = _report.figures(measured, estimated)
    assert rest == [1, 2, (2 + 1 + 1 + 0.25) / 4]
    assert correlation == pytest.approx(7.125 / np.sqrt(8.6875 * 38.25))


def test_the_policy_takes_the_best_estimate(sweeps, tmp_path):
    train(CostModelRecipe(form="share", fit="nnls"), sweeps["share"]).save(tmp_path / "m")
    tasks = read_tasks(sweeps["share"], "loops", "kernel", "test")
    actions = Agent.load(tmp_path / "m").act(tasks.observations)
    ratios = [
        speedups[action] / speedups.max()
        for rows, action, speedups in zip(tasks.observations, actions, tasks.speedups, strict=True)
        if len(rows) == 1 and action > 0 and Loops(rows)["max_width"] == 64
    ]
    assert (len(ratios) > 15, min(ratios)) == (True, pytest.approx(1, abs=0.01))


def test_the_command_gives_the_table_and_the_plot(command, tmp_path):
    status, table, _ = command("cost-model", "--vf", 4, "--out", "plot")
    names = [line.split("|")[1].strip() for line in table.splitlines()[4:]]
    assert (status, names) == (0, ["LLVM's estimate", *(f"{a}, {b}" for a in FORMS for b in FITS)])
    assert (tmp_path / "plot").read_bytes().startswith(b"\x89PNG")
