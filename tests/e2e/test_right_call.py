"""By default the captured call is one that stands for the program's work."""

import pytest
import simdgym
from project_support import iterations
from simdgym.v1 import gym_pb2
from sweep_support import QUICK, query

DOT = """\
float a[8192], b[8192];
float dot(int n) { float s = 0; for (int i = 0; i < n; i++) s += a[i] * b[i]; return s; }
int main(void) { CALLS }
"""
GROWING = DOT.replace("CALLS", "for (int n = 0; n < 8192; n++) a[0] = dot(n);")
KERNEL = ["a.c", "--function", "dot"]


def test_an_empty_first_call_is_passed_over_and_the_user_is_told(cli, private_cli):
    cli.write("a.c", GROWING)
    listing = cli.json("loops", *KERNEL)
    assert int(listing["loops"][0]["iterations"]) == listing["call"] - 1 > 2000
    assert private_cli.json("loops", *KERNEL) == listing
    done = cli.run("loops", *KERNEL)
    assert f"call {listing['call']} of 'dot'".encode() in done.stderr
    assert f" {listing['call'] - 1} ".encode() in done.stdout
    assert iterations(cli, *KERNEL, "--call", 1) == [0]


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        ("for (int k = 0; k < 500; k++) dot(1); dot(5000); dot(5000);", 5000),
        ("dot(8000); for (int k = 0; k < 500; k++) dot(100);", 100),
        ("dot(0); for (;;) dot(300);", 300),
        ("dot(0); dot(300); __builtin_trap();", 300),
        ("dot(0); dot(300); extern void _exit(int); _exit(0);", 300),
        ("dot(0); dot(300); extern int pause(void); pause();", 300),
    ],
    ids=["few large", "many small", "endless", "crash", "_exit", "waits"],
)
def test_the_call_is_typical_however_the_program_goes_on(cli, calls, expected):
    cli.write("a.c", DOT.replace("CALLS", calls))
    assert iterations(cli, *KERNEL) == [expected]


def test_a_call_that_fills_a_table_is_passed_over(cli):
    source = """\
        int table[65536], out[100];
        void dot(int n) {
          if (!table[1]) for (int i = 0; i < 65536; i++) table[i] = i * i;
          for (int i = 0; i < n; i++) out[i] += table[i];
        }
        int main(void) { for (int k = 0; k < 20; k++) dot(100); }"""
    cli.write("a.c", source)
    assert iterations(cli, *KERNEL) == [0, 100]


def test_iterations_are_counted_for_every_kind_of_loop(cli, client):
    source = """\
        int x[999];
        void loop(void) {
          for (int r = 0; r < 3; r++) for (int i = 0; i < 10; i++) x[i]++;
          int n = 7; while (n--) x[n]++;
          n = 5; do x[n]++; while (--n);
          for (int i = 0;; i++) { if (i == 3) break; x[i]++; }
        }"""
    kernel = client.add_kernel(simdgym.Program(cli.folder / cli.write("a.c", source)))
    listing = client.list_loops(gym_pb2.ListLoopsRequest(kernel=kernel.id, count_iterations=True))
    assert [loop.iterations for loop in listing.loops][:3] == [30, 7, 5]
    assert (listing.loops[3].iterations in (3, 4), listing.call) == (True, 1)


def test_a_sweep_keeps_the_note_and_goes_on_with_its_own_call(cli):
    cli.write("a.c", GROWING)
    words = [*KERNEL, "--out", "a.sweep", *QUICK]
    done = cli.run("sweep", *words)
    [note] = cli.json("sweep", *words)["notes"]
    assert ("of 'dot' is captured" in note["text"], note["text"].encode() in done.stderr) == (
        True,
        True,
    )

    # As a sweep of version 1, whose default was the first call.
    words = [*KERNEL, "--out", "old.sweep", *QUICK]
    cli.output("sweep", *words, "--call", 1)
    query(cli.folder / "old.sweep", "UPDATE facts SET value = replace(value, ' call: 1', '')")
    assert cli.json("sweep", *words)["unfinished_kernels"] == 0
