"""The manual's first examples run as they stand, and its links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from project_support import shell, write_commands
from rewrite_support import SLOW

from support import CLANG, ROOT, Cli

README = ROOT / "README.md"
PAGES = sorted((ROOT / "docs").glob("*.md"))
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
# The tests run inside what the first two make.
SMALLER = {
    r"^scripts/test.*": "",
    r"^.*pip install.*": "",
    r"^scripts/run": "simdgym",
    r"--seconds \d+": "--seconds 1",
    r"(tune -p .*) --patch": r"\1 --seconds 1 --patch",
    r"transform_ppo.py": "transform_ppo.py --steps 8 --dataset builtin/nests/flat_product "
    "--split train",
    r"--count \d+": "--count 2",
    r"(simdgym sweep \S+ --out \S+)$": r"\1 --grid paper --budget-ms 1 --confirm 1",
    r"train predictor": "train predictor --epochs 2",
    r"seed in 0 1 2;": "seed in 0 1;",
    # So short a search may find no patch.
    r"^git apply (\S+).*": r"if [ -e \1 ]; then git apply \1; fi",
}


def run(language, code, folder):
    for pattern, replacement in SMALLER.items():
        code = re.sub(pattern, replacement, code, flags=re.MULTILINE)
    command = {"sh": ["sh", "-ec", code], "python": [sys.executable, "-c", code]}[language]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        command, cwd=folder, env={**os.environ, "PATH": path}, capture_output=True, timeout=300
    )
    assert done.returncode == 0, f"{code}\n{done.stderr.decode()}"
    return done.stdout.decode()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_page_opens_with_an_example_that_runs(page, tmp_path):
    assert run(*FENCED.search(page.read_text()).groups(), tmp_path)


def test_the_readmes_commands_run(tmp_path):
    for name in ("corpus", "examples", "python_bindings"):
        (tmp_path / name).symlink_to(ROOT / name)
    project = Cli(tmp_path / "build")
    project.write("app.c", SLOW)
    write_commands(project, f"{CLANG} -O2 -o app app.c")
    shell(project, CLANG, "-O2", "-o", "app", "app.c")
    (tmp_path / "input.dat").touch()
    blocks = FENCED.findall(README.read_text())
    for language, code in blocks:
        (tmp_path / "faster.patch").unlink(missing_ok=True)
        assert run(language, code, tmp_path)
    assert len(blocks) >= 5


def test_the_tutorial_leads_to_an_agent_a_table_and_a_figure(tmp_path):
    for language, code in FENCED.findall((ROOT / "docs/tutorial.md").read_text()):
        if language != "text":
            run(language, code, tmp_path)
    assert "trained (2 seeds) & $" in (tmp_path / "paper/scores.tex").read_text()
    assert ">mine<" in (tmp_path / "paper/speedups.svg").read_text()
    assert "transferred" in (tmp_path / "both/scores.csv").read_text()


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_a_heading():
    links = [
        (page, link)
        for page in (README, ROOT / "CHANGELOG.md", *PAGES)
        for link in re.findall(r"\]\(([^)\s]+)\)", FENCED.sub("", page.read_text()))
        if "://" not in link
    ]
    broken = []
    for page, link in links:
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(f"{page.name}: {link}")
    assert len(links) > 100
    assert broken == []
    assert {f"docs/{page.name}" for page in PAGES} <= {
        link for page, link in links if page == README
    }
