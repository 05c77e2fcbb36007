"""Results are stored, shared and told apart from new ones."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import simdgym

from support import CODELET, Cli, Result, Server, programs_started, request, start, step


def without_origin(result):
    return {key: value for key, value in result.items() if key not in ("origin", "times")}


def test_a_repeated_step_is_stored_across_servers_and_does_not_compile(private_cli):
    first = private_cli.step_source(CODELET)
    second = private_cli.step_source(CODELET)
    assert (first["origin"], second["origin"]) == ("MEASURED", "STORED")
    assert without_origin(first) == without_origin(second)
    assert first["times"]["compile_ms"] > 0
    assert "times" not in second
    assert private_cli.step_source(CODELET, 4, 2, "--fresh")["origin"] == "MEASURED"


def test_actions_with_the_same_code_share_a_measurement(private_cli):
    """Its dependence clamps both widths to 4, and the baseline is told to stay scalar."""
    source = """
        int a[999];
        void loop(void) {
          #pragma clang loop vectorize(disable)
          for (int i = 4; i < 999; i++) a[i] = a[i - 4] + i;
        }
    """
    first, second = (private_cli.step_source(source, width, 1) for width in (16, 32))
    assert (first["origin"], second["origin"]) == ("MEASURED", "STORED")
    assert first["speedup"] == second["speedup"]
    assert second["loops"][0]["requested"]["width"] == 32


def test_other_inputs_and_methods_are_measured_anew(private_cli):
    private_cli.step_source(CODELET)
    for source, words in [
        (CODELET.replace("b[i] = i", "b[i] = -i"), []),
        (CODELET, ["--precision", 0.1]),
        (CODELET, ["--confirm", 2]),
        (CODELET, ["--target", "x86-64"]),
    ]:
        assert private_cli.step_source(source, 4, 4, *words)["origin"] == "MEASURED"
        private_cli.step_source(CODELET, 4, 4)


def test_an_added_kernel_survives_a_restart(tmp_path):
    path = tmp_path / Cli(tmp_path).write("kernel.c", CODELET)
    with simdgym.Client(store=tmp_path / "store") as client:
        episode = start(client, client.add_kernel(simdgym.Program(path)).id)
    with simdgym.Client(store=tmp_path / "store") as stranger:
        assert step(stranger, episode).result.outcome == Result.OK


def test_servers_that_start_together_share_one_folder(tmp_path):
    def play(width):
        return Cli(tmp_path, "--store", tmp_path / "store").step("builtin/dot", width, 1)["origin"]

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(play, [2, 4, 8, 16])) == ["MEASURED"] * 4
        assert list(pool.map(play, [2, 4, 8, 16])) == ["STORED"] * 4


def test_identical_requests_in_flight_are_measured_once(tmp_path):
    with Server(tmp_path) as server, simdgym.Client(server.address) as client:
        episode = start(client, "builtin/dot")
        results = [r.result for _, r in client.step_batch([request(episode, 8, 2)] * 12)]
    assert len({result.speedup for result in results}) == 1
    assert Result.MEASURED in {result.origin for result in results}


def test_the_estimate_rests_on_the_raw_samples(client):
    result = step(client, start(client, "builtin/dot"), samples=True).result
    used = [sample for sample in result.samples if sample.used]
    assert (result.origin, result.sample_count) == (Result.MEASURED, len(used))
    for side in ("baseline_ns", "variant_ns"):
        times = [getattr(sample, side) for sample in used]
        assert min(times) * 0.9999 <= getattr(result, side) <= max(times) * 1.0001


def test_confirming_uses_fresh_processes_and_its_result_is_served(server, cli):
    # Each lives long enough to be seen.
    source = "#include <unistd.h>\n" + CODELET.replace("void) {", "void) { usleep(300000);", 1)
    cli.step_source(source, 2, 1)
    result, started = programs_started(
        server, lambda: cli.step_source(source, 2, 1, "--confirm", 3)
    )
    assert (result["outcome"], started) == ("OK", 3)
    later = cli.step_source(source, 2, 1)
    assert (later["origin"], later["speedup"]) == ("STORED", result["speedup"])


def test_an_old_measurement_that_was_not_quiet_is_tried_again(private_cli):
    def stored_as(fields):
        """A field that is appended to a serialized message overrides the earlier one."""
        with (
            closing(sqlite3.connect(private_cli.folder / "store/store.sqlite")) as database,
            database,
        ):
            (value,) = database.execute("SELECT value FROM records WHERE kind = 4").fetchone()
            database.execute(
                "UPDATE records SET value = ?, settled = 0 WHERE kind = 4", [value + fields]
            )
        return private_cli.step("builtin/dot")["origin"]

    not_quiet, quiet, measured_long_ago = b"\x40\x00", b"\x40\x01", b"\x48\x01"
    private_cli.step("builtin/dot")
    assert stored_as(not_quiet) == "STORED"
    assert stored_as(quiet + measured_long_ago) == "STORED"
    assert stored_as(not_quiet + measured_long_ago) == "MEASURED"
    assert private_cli.step("builtin/dot")["origin"] == "STORED"


def test_another_programs_database_is_refused_and_left_alone(private_cli):
    file = private_cli.folder / private_cli.write("store/store.sqlite", b"")
    with closing(sqlite3.connect(file)) as database:
        database.execute("CREATE TABLE notes (text)")
    before = file.read_bytes()
    assert "another program's" in private_cli.refusal("kernels")
    assert file.read_bytes() == before


def test_a_later_format_is_refused_and_left_alone(private_cli):
    private_cli.json("kernels")
    file = private_cli.folder / "store/store.sqlite"
    with closing(sqlite3.connect(file)) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (1,)
        database.execute("PRAGMA user_version = 2")
    before = file.read_bytes()
    assert "format version 2" in private_cli.refusal("kernels")
    assert file.read_bytes() == before


@pytest.mark.parametrize("name", ["store", "store/store.sqlite"])
def test_a_file_that_is_no_store_is_refused_and_left_alone(private_cli, name):
    private_cli.write(name, "my notes\n" * 100)
    assert "cannot use the store" in private_cli.refusal("kernels")
    assert (private_cli.folder / name).read_text() == "my notes\n" * 100
    with pytest.raises(simdgym.BadInputError, match="cannot use the store"):
        simdgym.Client(store=private_cli.folder / "store").server_info()
