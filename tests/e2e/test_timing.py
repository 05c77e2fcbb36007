"""Waiting for a quiet core, and what is done about processes that are slow for life."""

import os

import psutil
import pytest
import simdgym
from simdgym import llm

from support import Result, add, start, step

# A process that starts while the file exists is slow for life.
SLOW_FOR_LIFE = """\
#include <unistd.h>
int a[999], rounds;
__attribute__((noinline)) void work(void) {
  for (int r = 0; r < rounds; r++) {
    for (int i = 0; i < 999; i++) a[i] += 3 * i;
    __asm__ volatile("" ::: "memory");
  }
}
int main(void) {
  rounds = access("%s", F_OK) == 0 ? 40 : 4;
  work();
}
"""


def test_a_kernels_pages_are_exchanged_and_keep_their_bytes(server, client, tmp_path):
    # An array with initial values lies in the program's file, until it gets other pages.
    source = """int a[16384] = {1, [16383] = 2}, sum;
    void loop(void) { for (int i = 0; i < 16384; i++) sum += a[i]; if (sum % 3) __builtin_trap(); }
    """
    before = set(server.children("program"))
    assert step(client, start(client, add(client, tmp_path, source))).result.outcome == Result.OK
    [pid] = set(server.children("program")) - before
    maps = psutil.Process(pid).memory_maps(grouped=False)
    in_file = [m for m in maps if m.perms == "rw-p" and os.path.basename(m.path) == "program"]
    assert sum(m.size for m in in_file) < 16384


def test_memory_that_is_mapped_twice_stays_so(cli):
    source = """#include <fcntl.h>
    #include <sys/mman.h>
    #include <unistd.h>
    int *first, *second;
    void init(void) {
      int file = open("ring", O_RDWR | O_CREAT, 0600);
      ftruncate(file, 4096);
      first = mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
      second = mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    }
    void loop(void) {
      for (int i = 0; i < 999; i++) first[i] += i;
      if (((volatile int*)second)[7] != first[7]) __builtin_trap();
    }"""
    assert cli.step_source(source)["outcome"] == "OK"


def test_a_slow_warm_process_is_replaced_and_its_results_go(tmp_path):
    marker, source = tmp_path / "slow", tmp_path / "a.c"
    marker.touch()
    source.write_text(SLOW_FOR_LIFE % marker)
    with simdgym.Client(store=tmp_path) as client:
        kernel = client.add_kernel(simdgym.Program(source, function="work")).id

        def take(width, **measure):
            measure["wait_seconds"] = 2
            return step(client, start(client, kernel, measure=measure), width, 1).result

        slow = take(1)
        marker.unlink()
        confirmed, again = take(2, processes=1), take(1)
    if not (slow.quiet and confirmed.quiet and again.quiet):
        pytest.skip("this machine is never quiet; results_test.cc covers the rule")
    assert again.origin == Result.MEASURED
    assert again.baseline_ns < slow.baseline_ns / 3


def test_a_step_that_waits_is_never_served_stored_noise(client):
    # So small a budget ends with the fewest samples that can be quiet, and often with fewer.
    hasty = step(client, start(client, "builtin/saxpy", measure={"budget_ms": 0.01}), 2, 2).result
    measure = {"budget_ms": 0.01, "wait_seconds": 1}
    patient = step(client, start(client, "builtin/saxpy", measure=measure), 2, 2).result
    assert patient.origin == (Result.STORED if hasty.quiet else Result.MEASURED)


def test_the_wait_reaches_the_server_from_every_client(server, cli):
    assert "wait 601" in cli.refusal("step", "builtin/dot", "--vf", 2, "--if", 1, "--wait", 601)

    def play(kind, action):
        with kind(server=server.address, wait_seconds=-1) as env:
            env.reset(seed=0)
            env.step(action)

    actions = {
        simdgym.VectorizeEnv: 0,
        simdgym.TransformEnv: 0,
        simdgym.RewriteEnv: "void loop() {}",
    }
    for kind, action in actions.items():
        with pytest.raises(simdgym.BadInputError, match="wait -1"):
            play(kind, action)
    [row] = llm.prompts("builtin/saxpy", server=server.address)
    with pytest.raises(simdgym.BadInputError, match="wait -1"):
        llm.trl_reward(None, ["x"], task=[row["task"]], wait_seconds=-1, server=server.address)
