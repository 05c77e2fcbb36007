"""Scores and the report, on a real sweep whose speedups are replaced by known ones."""

import csv
import html.parser
import math
import random
import shutil

import pytest
from sweep_support import ACTIONS, QUICK, SUM, query, scores

from support import Cli

HOSTILE = "=HYPERLINK(1),<script>alert(1)</script>"
MANIFEST = f"""\
[[kernel]]
name = "Café"
sources = ["sum.c"]
split = "train"
family = "sums"
[[kernel]]
name = "{HOSTILE}"
sources = ["map.c"]
split = "test"
family = "<b>{{{{title}}}}"
[[kernel]]
name = "flat"
sources = ["map.c"]
split = "test"
[[kernel]]
name = "broken"
sources = ["broken.c"]
"""
MAP = b"""\
int x[999]; // </pre><script>alert(2)</script> caf\xe9
void loop(void) { for (int i = 0; i < 999; i++) x[i] += i; }
"""
# By action; the rest are 1. Action 6 is 2 x 1, 12 is 4 x 2, and 0 stands for a failure.
SPEEDUPS = {"Café": {1: 0.5, 2: 1.5, 12: 4}, HOSTILE: {1: 0.25, 6: 2, 7: 1.99, 12: 0}, "flat": {}}


def set_speedups(path, speedups):
    for kernel, known in speedups.items():
        for action in range(ACTIONS):
            speedup = known.get(action, 1)
            query(
                path,
                """UPDATE measurements SET speedup = ?, outcome = ?, confirmed = 1
                   WHERE kernel = ? AND action = ?""",
                *(speedup, "OK" if speedup else "CRASHED", kernel, action),
            )


@pytest.fixture(scope="module")
def original(server, tmp_path_factory):
    cli = Cli(tmp_path_factory.mktemp("sweep"), "--server", server.address)
    for name, content in (("sum.c", SUM), ("map.c", MAP), ("broken.c", "<script>")):
        cli.write(name, content)
    cli.output("sweep", cli.write("set.toml", MANIFEST), "--out", "s", *QUICK)
    set_speedups(cli.folder / "s", SPEEDUPS)
    # As 1 x 2 would not reorder if the compiler had refused it.
    baseline = "SELECT loops FROM measurements WHERE kernel = 'Café' AND action = 0"
    query(cli.folder / "s", f"UPDATE measurements SET loops = ({baseline}) WHERE action = 2")
    return cli.folder / "s"


@pytest.fixture
def swept(cli, original):
    shutil.copy(original, cli.folder / "s")
    return cli


def agent(cli, content):
    return scores(cli.json("eval", "s", "--actions", cli.write("mine.csv", content)))["mine"]


CLEAN = f'kernel,vf,if\nCafé,1,2\n"{HOSTILE}",2,2\nflat,0,0\n'


def test_the_metrics(swept):
    evaluation = swept.json("eval", "s", "--actions", swept.write("mine.csv", CLEAN))
    assert evaluation["policies"] == list(scores(evaluation).values())
    speedups = {name: score["speedup"] for name, score in scores(evaluation).items()}
    every_action = 0.5 * 1.5 * 4 * 0.25 * 2 * 1.99 * 0.1
    assert speedups == pytest.approx(
        {
            "O3": 1,
            "scalar": 0.5,
            "random": every_action ** (1 / 3 / ACTIONS),
            "constant": (4 * 0.1) ** (1 / 3),
            "oracle": 2,
            "mine": (1.5 * 1.99) ** (1 / 3),
        }
    )
    assert evaluation["constant_action"] == {"width": 4, "interleave": 2}
    assert scores(evaluation)["constant"]["failures"] == 1
    assert scores(evaluation)["scalar"]["slower_share"] == pytest.approx(2 / 3)
    mine = scores(evaluation)["mine"]
    assert mine["oracle_share"] == pytest.approx(math.log(1.5 * 1.99) / math.log(8))
    assert (mine["accuracy"], mine["accuracy_with_ties"]) == pytest.approx((1 / 3, 2 / 3))
    # Of 16 smoothed counts, two actions have 1.5 against 0.5, and two the reverse.
    assert mine["kl_bits"] == pytest.approx(2 * (1.5 - 0.5) / 16 * math.log2(3))
    assert (mine["speedup_low"], mine["speedup_high"]) == pytest.approx((1, 1.99))
    assert [each["kernel"] for each in evaluation["sweep"]["failed_kernels"]] == ["broken"]

    oracles = {
        each["name"]: scores(evaluation, each["name"])["oracle"] for each in evaluation["groups"]
    }
    assert oracles["effective"]["speedup"] == pytest.approx(8**0.5)
    assert oracles["without reordering"]["speedup"] == pytest.approx(3 ** (1 / 3))
    assert (
        oracles["best reorders"]["speedup"] == oracles["family sums"]["speedup"] == pytest.approx(4)
    )
    assert scores(evaluation, "without reordering")["constant"]["failures"] == 1
    only_test = swept.json("eval", "s", "--split", "test")
    assert only_test["policies"] == list(scores(evaluation, "split test").values())[:-1]


@pytest.mark.parametrize("seed", range(3))
def test_no_policy_beats_the_oracle(swept, seed):
    rng = random.Random(seed)
    drawn = {k: {a: rng.lognormvariate(0, 1) for a in range(1, ACTIONS)} for k in SPEEDUPS}
    set_speedups(swept.folder / "s", drawn)
    swept.output("export", "s", "--best", "--out", "best.csv")
    evaluation = swept.json("eval", "s", "--actions", "best.csv")
    assert scores(evaluation)["best"] | {"name": "", "label": ""} == scores(evaluation)[
        "oracle"
    ] | {"name": "", "label": ""}
    for group in evaluation["groups"]:
        for score in group["policies"]:
            assert score["oracle_share"] <= 1 + 1e-9
            assert score["accuracy"] <= score["accuracy_with_ties"] + 1e-9
            assert score["speedup_low"] - 1e-9 <= score["speedup"] <= score["speedup_high"] + 1e-9


def test_a_lucky_draw_is_not_the_oracle(swept):
    lucky = (
        "UPDATE measurements SET speedup = 9, confirmed = 0, origin = 'MEASURED' WHERE action = 3"
    )
    query(swept.folder / "s", lucky)
    assert scores(swept.json("eval", "s"))["oracle"]["speedup"] == pytest.approx(2)
    assert agent(swept, "kernel,action\nflat,3")["speedup"] == 1


SAVED = f"Mine;;\r\n;;\r\nKERNEL ; VF;If\r\nCAFé;1,0;2\r\n;;\r\n'{HOSTILE};2E+00;2\r\n\r\nFlat;0;0"


@pytest.mark.parametrize(
    "content",
    [
        SAVED.encode("utf-8-sig"),
        SAVED.encode("cp1252"),
        SAVED.replace(";", "\t").encode("utf-16"),
        f'sep=,\n,action,kernel,note\n0,2.0,Café,"a ""b""\nc"\n1,7,"{HOSTILE}"\n,0,flat\n,,broken',
    ],
    ids=["semicolons", "Windows-1252", "UTF-16", "by index"],
)
def test_a_spreadsheets_file_scores_like_a_clean_one(swept, content):
    assert agent(swept, content) == agent(swept, CLEAN)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "flatt,1,1", "line 5: the sweep has no kernel 'flatt'"),
        (CLEAN + "flat,1,1", "another action"),
        ("kernel,vf,if\nflat,3,1", "width 3 is not valid"),
        ("kernel,vf,if\nflat,2.5,1", "'2.5' is not a whole number"),
        ("kernel,action\nflat,26", "action 26 is not valid"),
        ("kernel,action,vf,if\nflat,1,2,1", "action 1 is not 2 x 1"),
        ("kernel,loop,action\nflat,4,1", "no tunable loop 4"),
        ("kernel,action\n", "no action for"),
        ("flat,1\n", "no header row"),
    ],
)
def test_a_faulty_actions_file(swept, content, message):
    assert message in swept.refusal("eval", "s", "--actions", swept.write("mine.csv", content))


def test_a_kernel_that_an_agent_leaves_out_counts_as_o3(swept):
    mine = agent(swept, "kernel,action\nCafé,12")
    assert (mine["speedup"], mine["missing"]) == (pytest.approx(4 ** (1 / 3)), 2)


def test_names_stay_text_in_the_csv(swept):
    swept.output("export", "s", "--out", "rows.csv")
    with (swept.folder / "rows.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert {row["kernel"] for row in rows} == {"Café", f"'{HOSTILE}", "flat", "broken"}
    assert (rows[-1]["outcome"], "error:" in rows[-1]["detail"]) == ("UNUSABLE", True)
    assert "overwrite" in swept.refusal("export", "s", "--out", "./s")


class Page(html.parser.HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data


def test_the_report_is_one_page_in_which_text_stays_text(swept):
    swept.output("report", "s", "--out", "page.html")
    page = Page((swept.folder / "page.html").read_text())
    assert [tag for tag, _ in page.tags].count("script") == 1
    assert {attrs.get("src") or attrs.get("href") for _, attrs in page.tags} == {None, "data:,"}
    for text in (HOSTILE, "<b>{{title}}", "</pre><script>alert(2)</script> café", "error:"):
        assert text in page.text
    cells = [attrs["class"].split() for _, attrs in page.tags if "style" in attrs]
    assert len(cells) == 3 * (ACTIONS - 1)
    marked = {
        mark: [i + 1 for i, cell in enumerate(cells) if mark in cell] for mark in ("best", "failed")
    }
    assert marked == {"best": [12, 25 + 6], "failed": [25 + 12]}
    assert "own" in cells[0], "-O3 leaves the sum scalar"
