"""No command writes over a file of the user's."""

import pytest
import simdgym
from sweep_support import QUICK

from support import CODELET

SWEEP = simdgym.BUILTIN_SWEEP


@pytest.mark.parametrize(
    "content", [CODELET, "x", "<!doctype html>\n<p>Mine", "kernel,width,interleave\n"]
)
@pytest.mark.parametrize(
    "command", [("report", SWEEP), ("export", SWEEP), ("merge", SWEEP), ("sweep", "builtin/dot")]
)
def test_another_kind_of_file_is_refused(cli, command, content):
    assert "mine" in cli.refusal(*command, "--out", cli.write("mine", content))
    assert (cli.folder / "mine").read_text() == content


@pytest.mark.parametrize("command", ["report", "export"])
def test_a_file_of_the_same_kind_is_written_again(cli, command):
    cli.output(command, SWEEP, "--out", "mine")
    first = (cli.folder / "mine").read_bytes()
    cli.write("mine", first[:999])
    cli.output(command, SWEEP, "--out", "mine")
    assert (cli.folder / "mine").read_bytes() == first


def test_an_input_is_refused_under_any_name(cli):
    cli.output("export", SWEEP, "--best", "--out", "best.csv")
    (cli.folder / "link").hardlink_to(cli.folder / "best.csv")
    assert "would overwrite best.csv" in cli.refusal(
        "report", SWEEP, "--actions", "best.csv", "--out", "link"
    )
    words = [cli.write("a.c", CODELET), "--input", cli.write("empty", ""), *QUICK]
    assert "would overwrite empty" in cli.refusal("sweep", *words, "--out", "./empty")


def test_generate_keeps_edited_files_and_replaces_its_own(cli):
    words = ["--count", 3, "--out", "out", "--with"]
    cli.output("generate", *words, "cache=1M")
    edited, *others = sorted((cli.folder / "out").iterdir())
    text = edited.read_text() + "// mine\n"
    edited.write_text(text)
    assert cli.json("generate", *words, "cache=1M") == {"count": 2, "kept": 1}
    before = [path.read_text() for path in others]
    cli.output("generate", *words, "cache=1025K")
    assert edited.read_text() == text
    assert all(path.read_text() != old for path, old in zip(others, before, strict=True))


def test_a_sweep_fails_if_every_kernel_does(cli):
    cli.write("set/a.c", CODELET.replace("3 *", "nowhere *"))
    done = cli.run("sweep", "set", "--out", "a.sweep", *QUICK)
    assert (done.returncode, b"nowhere" in done.stderr) == (2, True)
    cli.output("sweep", "set", "--out", "part", "--shard", "1/2", *QUICK)
    cli.output("sweep", "set", "--out", "rest", "--shard", "2/2", *QUICK)
    assert cli.run("merge", "part", "rest", "--out", "whole").returncode == 2
