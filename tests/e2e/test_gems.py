"""Generated kernels, as a dataset and as files."""

import re
import subprocess

import pytest

MAIN = """
#include <fenv.h>
int main(void) {
  init();
  for (int call = 0; call < 3; call++) loop();
  return fetestexcept(FE_OVERFLOW | FE_UNDERFLOW | FE_INVALID | FE_DIVBYZERO) != 0;
}
"""


def generate(cli, out, count, *options, seed=7):
    """Sources by file name."""
    words = [word for option in options for word in ("--with", option)]
    cli.output("generate", "--count", count, "--seed", seed, "--out", out, *words)
    return {path.name: path.read_text() for path in (cli.folder / out).iterdir()}


def test_generate_writes_one_file_for_each_kernel(cli):
    files = generate(cli, "out", 30)
    found = [re.fullmatch(r"gems_[123]D_[123]D_(?:S|M|L|XL)_\d+S_7_(\d+)\.c", n) for n in files]
    assert sorted(int(match[1]) for match in found) == list(range(30))


def test_the_seed_decides_the_kernels_and_the_count_does_not(cli):
    few = generate(cli, "few", 5)
    assert few.items() <= generate(cli, "many", 20).items()
    others = generate(cli, "others", 5, seed=8)
    loops = {source.partition("void loop")[2] for source in [*few.values(), *others.values()]}
    assert len(loops) == 10


def test_generate_takes_options(cli):
    options = ["depth=2", "dimensions=1", "size=M", "statements=3", "bound=memory", "cache=64K"]
    files = generate(cli, "out", 5, *options)
    assert sorted(files) == [f"gems_2D_1D_M_3S_7_{index}.c" for index in range(5)]
    for source in files.values():
        assert "cache=65536" in source
        assert "// memory_bound" in source


def test_bad_names_are_refused_with_the_reason(cli):
    assert "the seed" in cli.refusal("kernels", "gems:seven")
    assert "cannot exceed depth" in cli.refusal("loops", "gems:7,depth=1,dimensions=2/0")
    words = ["--count", 1, "--seed", 7, "--out", "out", "--with", "depth=4"]
    assert "depth must be from 1 to 3" in cli.refusal("generate", *words)


def test_a_seed_is_a_dataset(cli):
    kernels = cli.json("kernels", "gems:7")["kernels"]
    assert [kernel["name"] for kernel in kernels] == [f"gems:7/{index}" for index in range(1000)]
    assert {kernel["family"] for kernel in kernels} == {"memory_bound", "compute_bound"}
    assert [kernel["split"] for kernel in kernels[:10]] == ["train"] * 8 + ["validation", "test"]


@pytest.mark.parametrize(
    "name", ["gems:7/3", "gems:7,type=mixed,reductions=1,distance=8/0", "gems:7,style=idiom/3"]
)
def test_a_generated_kernel_steps(cli, name):
    assert cli.step(name)["outcome"] == "OK"


def test_a_dataset_steps_its_first_kernel(cli):
    assert cli.step("gems:7")["loops"] == cli.step("gems:7/0")["loops"]


def test_a_written_file_is_the_kernel_that_its_first_line_names(cli):
    [(file_name, source)] = generate(cli, "out", 1).items()
    loops = cli.json("loops", f"out/{file_name}")["loops"]
    assert loops == cli.json("loops", source.split()[1])["loops"]
    assert {loop["tunable"] for loop in loops} == {True}


@pytest.mark.parametrize(
    ("count", "options"),
    [
        (8, ["cache=256K", "type=mixed"]),
        *((20, [f"style={style}"]) for style in ("idiom", "program", "nest")),
    ],
    ids=str,
)
def test_kernels_run_clean_under_the_sanitizers(cli, count, options):
    flags = ["-Wall", "-Werror", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    program = cli.folder / "program"
    for source in generate(cli, "out", count, *options).values():
        command = ["clang-22", "-fuse-ld=lld", *flags, "-x", "c", "-", "-lm", "-o", program]
        subprocess.run(command, input=source + MAIN, text=True, check=True)
        subprocess.run([program], check=True)
