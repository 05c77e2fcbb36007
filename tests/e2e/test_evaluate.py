"""`Evaluate` takes a whole variant, with no episode."""

import itertools

import pytest
import simdgym
from simdgym.v1 import gym_pb2
from sweep_support import query

from support import CODELET, Result, add, start, step

THREE_LOOPS = """\
int a[999], b[999], c[999];
void loop(void) {
  for (int i = 0; i < 999; i++) a[i] += 3 * i;
  for (int i = 0; i < 999; i++) b[i] ^= 5 * i;
  for (int i = 0; i < 999; i++) c[i] -= 7 * i;
}
"""


def variant(*hints):
    return {"hints": [{"loop": n, "factors": {"width": w, "interleave": i}} for n, w, i in hints]}


def request(kernel, *hints, **fields):
    fields.setdefault("measure", {"budget_ms": 5})
    return gym_pb2.EvaluateRequest(kernel=kernel, variant=variant(*hints), **fields)


def test_a_variant_has_one_result_however_it_is_spelled_or_built(client, tmp_path):
    kernel, hints = add(client, tmp_path, THREE_LOOPS), [(0, 2, 1), (1, 0, 0), (2, 1, 2)]
    first = client.evaluate(request(kernel, hints[0], hints[2]))
    assert (first.origin, first.reward) == (Result.MEASURED, max(-9, 1 - 1 / first.speedup))
    assert [first.loops[n].applied.width for n in (0, 2)] == [2, 1]
    results = [client.evaluate(request(kernel, *order)) for order in itertools.permutations(hints)]
    episode = start(client, kernel)
    for _, width, interleave in hints:
        response = step(client, episode, width, interleave)
        episode = response.episode
    for result in [*results, response.result]:
        assert (result.speedup, result.HasField("times")) == (first.speedup, False)


def test_the_empty_variant_is_the_baseline(client):
    result = client.evaluate(request("builtin/dot"))
    assert (result.origin, result.reward) == (Result.SAME_AS_BASELINE, 0)


def test_the_penalty_is_the_floor(client):
    assert client.evaluate(request("builtin/saxpy", (0, 1, 1), penalty=-0.01)).reward == -0.01


def test_a_batch_answers_each_request_apart(client):
    widths = [2, 3, 8]
    answers = dict(client.evaluate_batch(request("builtin/dot", (0, w, 1)) for w in widths))
    assert [answers[i].loops[0].applied.width for i in (0, 2)] == [2, 8]
    assert isinstance(answers[1], simdgym.BadInputError)


@pytest.mark.parametrize(
    ("hints", "fields", "message"),
    [
        ([(1, 4, 1)], {}, "the loops are 0 to 0"),
        ([(-1, 4, 1)], {}, "the loops are 0 to 0"),
        ([(0, 3, 1)], {}, "use 1, 2, 4, 8, 16, 32, 64"),
        ([(0, 4, 1), (0, 0, 0)], {}, "two hints for loop 0"),
        ([], {"penalty": 1}, "penalty"),
        ([], {"measure": {"precision": 2}}, "precision"),
    ],
)
def test_a_bad_request_is_refused(client, hints, fields, message):
    with pytest.raises(simdgym.BadInputError, match=message):
        client.evaluate(request("builtin/dot", *hints, **fields))


def test_a_field_from_a_later_client_is_not_passed_over(client):
    later = request("builtin/dot", (0, 4, 1))
    later.variant.hints[0].factors.MergeFromString(b"\xf8\x07\x01")
    with pytest.raises(simdgym.BadInputError, match="upgrade the server"):
        client.evaluate(later)


def test_a_variants_source_can_be_observed(client):
    asked = gym_pb2.ObserveRequest(
        kernel={"kernel": "builtin/dot"}, variant=variant((0, 4, 2)), observe={"source": True}
    )
    assert b"vectorize_width(4) interleave_count(2)" in client.observe(asked).source


def test_a_timing_is_not_served_without_its_verdict(private_cli):
    private_cli.step_source(CODELET, 1, 1)
    query(private_cli.folder / "store/store.sqlite", "DELETE FROM records WHERE kind = 6")
    origins = [private_cli.step_source(CODELET, 1, 1)["origin"] for _ in range(2)]
    assert origins == ["MEASURED", "STORED"]


def test_the_verbose_log_tells_the_stages_of_a_step(private_cli):
    words = ["step", "builtin/dot", "--vf", 4, "--if", 2, "--budget-ms", 5]
    log = private_cli.run(*words, "--verbose").stderr.decode()
    stages = [log.index(stage) for stage in ("evaluating", "is linked", "compiled in", "of timing")]
    assert stages == sorted(stages)
    assert private_cli.run(*words).stderr == b""
