"""Splits, a sweep as a dataset, seeds, paired tests, and the files for a paper."""

import csv
import itertools
import math
import random
import shutil
from xml.etree import ElementTree

import pytest
import simdgym
from sweep_support import CHAIN, QUICK, SUM, query, scores

ODD_NAME = "=a_b & <c> 100%"


@pytest.fixture
def shipped(cli):
    shutil.copy(simdgym.BUILTIN_SWEEP, cli.folder / "s")
    return cli


def splits_in(path):
    return {each.name: (each.family, each.split) for each in simdgym.SweepFile(path).kernels()}


def write_policy(cli, name, actions):
    return cli.write(name, "kernel,action\n" + "".join(f"{k},{a}\n" for k, a in actions.items()))


@pytest.mark.parametrize("shuffle", range(2))
def test_folds_keep_families_whole_and_test_each_kernel_once(shipped, shuffle):
    tested = []
    for fold in range(3):
        words = ["--folds", 3, "--fold", fold, "--shuffle", shuffle, "--out", fold]
        shipped.output("split", "s", *words)
        splits = splits_in(shipped.folder / str(fold))
        assert len({*splits.values()}) == len({family for family, _ in splits.values()})
        assert {split for _, split in splits.values()} == {"train", "validation", "test"}
        tested.append([name for name, (_, split) in splits.items() if split == "test"])
    assert sorted(itertools.chain(*tested)) == sorted(splits)
    assert max(map(len, tested)) < 2 * min(map(len, tested))
    for table in ("measurements", "observations"):
        rows = f"SELECT * FROM {table} ORDER BY 1, 2, 3"
        assert query(shipped.folder / "2", rows) == query(shipped.folder / "s", rows)


def test_splits_by_name_and_a_replay_of_a_subset(shipped):
    shipped.output("split", "s", "--test", "map,gather", "--validation", "image", "--out", "t")
    path = shipped.folder / "t"
    wanted = {"map": "test", "gather": "test", "image": "validation"}
    assert all(split == wanted.get(family, "train") for family, split in splits_in(path).values())
    env = simdgym.ReplayEnv(path, "index", split="test", families=["map", "image"])
    drawn = {env.reset(seed=seed)[1]["kernel"] for seed in range(200)}
    assert drawn == {name for name, (family, _) in splits_in(path).items() if family == "map"}
    assert [*simdgym.ReplayEnv(path, "index", kernels="builtin/dot").kernels.values()] == [
        "builtin/dot"
    ]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--test", "mop"], "no family 'mop'"),
        (["--test", "map", "--validation", "map"], "cannot be in two splits"),
        (["--folds", 17], "16 families, which cannot fill 17 folds"),
        (["--fold", 5], "must be below 5"),
        (["--test", "map", "--folds", 3], "excludes"),
        (["--function", "f"], "take no other flags"),
    ],
)
def test_a_bad_split_writes_nothing(shipped, words, message):
    assert message in shipped.refusal("split", "s", "--out", "t", *words)
    assert not (shipped.folder / "t").exists()


def test_a_split_never_replaces_a_file(shipped):
    assert "exists" in shipped.refusal("split", "s", "--out", "s")
    assert len(splits_in(shipped.folder / "s")) == 197


def test_a_sweep_repeats_without_its_sources(cli, private_cli):
    for name, source in (("a/sum.c", SUM), ("b/chain.c", CHAIN.format(1)), ("b/broken.c", "?")):
        cli.write(f"set/{name}", source)
    cli.output("split", "set", "--test", "b", "--out", "split")
    shutil.rmtree(cli.folder / "set")
    cli.output("sweep", "split", "--fp", "strict", "--mode", "both", "--out", "first", *QUICK)
    # Its server has never seen the kernels.
    private_cli.output("sweep", "first", "--out", "second")
    first, second = (simdgym.SweepFile(cli.folder / name) for name in ("first", "second"))
    assert first.facts | {"dataset": ""} == second.facts | {"dataset": ""}
    assert first.kernels() == second.kernels()
    assert [(each.split, bool(each.reason)) for each in second.kernels()] == [
        *(("train", False), ("test", False), ("test", True))
    ]
    assert cli.json("step", "first", "--name", "sum", "--vf", 1, "--if", 1)["outcome"] == "OK"
    with simdgym.VectorizeEnv(cli.folder / "first", cli.flags[1], "features", split="train") as env:
        assert (env.reset()[1]["kernel"], env.step(0)[4]["outcome"]) == ("sum", "OK")


def test_a_kernel_whose_main_was_set_aside_repeats_too(cli):
    source = "void add(int n, int* x) { for (int i = 0; i < n; i++) x[i] += n; } int main(void) {}"
    cli.output(
        "sweep", cli.write("a.c", source), "--function", "add", "--synthetic", "--out", "s", *QUICK
    )
    assert cli.step("s")["outcome"] == "OK"


def test_two_cpus_side_by_side(shipped):
    other = shutil.copy(shipped.folder / "s", shipped.folder / "other")
    query(other, "UPDATE facts SET value = 'GenuineIntel-394918' WHERE name = 'cpu_identity'")
    query(other, "DELETE FROM facts WHERE name = 'cpu_name'")
    query(other, "UPDATE measurements SET speedup = 1 / speedup, confirmed = 1")
    query(other, "DELETE FROM measurements WHERE kernel = 'builtin/dot'")
    both = shipped.json("eval", "s", "other")
    assert (both["machine"], both["other"]["machine"]) == ("Zen 3", "Ice Lake")
    assert (both["groups"][0]["count"], both["correlation"] < -0.9) == (196, True)
    ours, theirs = scores(both), scores(both["other"])
    assert theirs["transferred"]["speedup"] == pytest.approx(
        1 / ours["oracle"]["speedup"], rel=0.03
    )
    assert ours["transferred"]["speedup"] < 1
    assert b"speedup on   Zen 3  Ice Lake" in shipped.output("eval", "s", "other")

    fitted = shipped.json("eval", "s", "--constant-from", "other")["constant_action"]
    assert fitted == both["other"]["constant_action"] != both["constant_action"]


def test_seeds_are_averaged_and_each_kernel_has_its_result(shipped):
    rng = random.Random(0)
    names = [*splits_in(shipped.folder / "s")]
    files = [
        write_policy(shipped, f"{i}.csv", {k: rng.randrange(36) for k in names}) for i in "abc"
    ]
    alone = [word for file in files for word in ("--actions", file)]
    evaluation = shipped.json("eval", "s", "--policy", "all", *files, *alone)
    found = scores(evaluation)
    each = [found[name]["speedup"] for name in "abc"]
    assert found["all"]["seed_speedups"] == pytest.approx(each)
    assert found["all"]["speedup"] == pytest.approx(math.prod(each) ** (1 / 3))
    assert found["all"]["slower_share"] == pytest.approx(
        sum(found[n]["slower_share"] for n in "abc") / 3
    )
    logs = [math.log(kernel["policies"][-1]["speedup"]) for kernel in evaluation["kernels"]]
    assert math.exp(sum(logs) / len(logs)) == pytest.approx(found["all"]["speedup"])


@pytest.mark.parametrize(
    ("gains", "p_value"), [([1.5] * 4, 2 / 16), ([1.5, 2, 1 / 1.2], 4 / 8), ([], 1)]
)
def test_the_paired_test_is_that_of_all_signs(shipped, gains, p_value):
    path, names = shipped.folder / "s", [*splits_in(shipped.folder / "s")]
    query(path, "UPDATE measurements SET speedup = 3, confirmed = 1 WHERE action IN (7, 8)")
    for name, gain in zip(names, gains, strict=False):
        change = "UPDATE measurements SET speedup = ? WHERE action = 7 AND kernel = ?"
        query(path, change, 3 * gain, name)
    for name, action in (("a.csv", 7), ("b.csv", 8)):
        write_policy(shipped, name, dict.fromkeys(names, action))
    words = ["--actions", "a.csv", "--actions", "b.csv", "--compare", "a", "b"]
    *usual, test = shipped.json("eval", "s", *words)["tests"]
    assert [each["against"] for each in usual] == ["O3", "constant"] * 2
    assert usual[0]["p_value"] < 0.001
    assert test["p_value"] == pytest.approx(p_value, abs=0.015)
    assert test["ratio"] == pytest.approx(math.prod(gains) ** (1 / len(names)))
    assert (test["wins"], test["losses"]) == (sum(g > 1 for g in gains), sum(g < 1 for g in gains))
    assert "there is no policy 'c'" in shipped.refusal("eval", "s", "--compare", "O3", "c")


def test_the_files_for_a_paper_keep_names_as_text(shipped):
    mine = write_policy(shipped, "mine.csv", {"builtin/dot": 12})
    words = ["s", "--policy", ODD_NAME, mine, mine, "--out", "my paper"]
    for _ in range(2):
        score = scores(shipped.json("eval", *words))[ODD_NAME]
    folder = shipped.folder / "my paper"
    rows = {
        name: [*csv.DictReader((folder / f"{name}.csv").read_text().splitlines())]
        for name in ("scores", "kernels", "tests")
    }
    [row] = [r for r in rows["scores"] if (r["group"], r["policy"]) == ("all", f"'{ODD_NAME}")]
    assert (row["machine"], row["seeds"]) == ("Zen 3", "2")
    assert float(row["speedup"]) == pytest.approx(score["speedup"], rel=1e-5)
    assert (len(rows["kernels"]), len(rows["tests"])) == (197 * 6, 2)
    latex = (
        rf"=a\_b \& \textless{{}}c\textgreater{{}} 100\% (2 seeds) & ${score['speedup']:.3f}\times$"
    )
    assert latex in (folder / "scores.tex").read_text()

    figure = ElementTree.parse(folder / "speedups.svg")
    assert f"{ODD_NAME} (2 seeds)" in figure.getroot().itertext()
    places = [float(circle.get("cx")) for circle in figure.iterfind("{*}circle")]
    speedups = [float(r["speedup"]) for r in rows["scores"] if r["group"] == "all"]
    assert [s for _, s in sorted(zip(places, speedups, strict=True))] == sorted(speedups)

    shipped.write("my paper/scores.tex", "my own table")
    assert "scores.tex" in shipped.refusal("eval", *words)
    assert (folder / "scores.tex").read_text() == "my own table"
