"""The rules of episodes, through the API."""

import math
import random

import pytest
import simdgym
from simdgym.v1 import episode_pb2, gym_pb2
from test_verification import LYING

from support import Result, needs_clang_22, request, start, step

TWO_LOOPS = "builtin/variance"


def decisions(episode):
    return [(d.loop, d.factors.width, d.factors.interleave) for d in episode.decisions]


def test_sequential_rewards_add_up_to_equation_six(client):
    rng = random.Random(6)
    for _ in range(5):
        episode = start(client, TWO_LOOPS)
        rewards = []
        for loop in (0, 1):
            assert (episode.next_loops, episode.done) == ([loop], False)
            action = episode_pb2.Action(index=rng.randrange(26))
            response = client.step(gym_pb2.StepRequest(episode=episode, action=action))
            episode = response.episode
            rewards.append(response.reward)
        result = response.result
        assert episode.done
        assert sum(rewards) == pytest.approx(episode.total_reward)
        assert episode.total_reward == pytest.approx(
            (result.baseline_ns - result.variant_ns) / result.baseline_ns
        )
        assert result.speedup_low <= result.speedup <= result.speedup_high


def test_a_kernel_episode_decides_all_loops_at_once(client):
    episode = step(client, start(client, TWO_LOOPS, mode="KERNEL"), 2, 4).episode
    assert (decisions(episode), episode.done) == ([(0, 2, 4), (1, 2, 4)], True)


def test_a_loop_episode_leaves_the_others_alone(client):
    response = step(client, start(client, TWO_LOOPS, mode="LOOP", loop=1), 2, 4)
    assert (decisions(response.episode), response.episode.done) == ([(1, 2, 4)], True)
    assert [loop.applied.width for loop in response.result.loops] == [1, 2]


@pytest.mark.parametrize(("grid", "widths"), [("FULL", 7), ("PAPER", 5)])
def test_actions_run_through_the_grid(client, grid, widths):
    episode = start(client, "builtin/prefix_sum", grid=grid)
    expected = [(0, 0)] + [(2**w, 2**i) for w in range(widths) for i in range(5)]
    steps = [{"episode": episode, "action": {"index": i}} for i in range(len(expected) + 1)]
    responses = dict(client.step_batch(steps))
    assert f"use 0 to {len(expected) - 1}" in str(responses.pop(len(expected)))
    assert [decisions(responses[i].episode)[0][1:] for i in sorted(responses)] == expected


def test_the_baselines_code_earns_exactly_zero(client):
    episode = start(client, "builtin/sum_of_squares")
    own = step(client, episode, 0, 0).result.loops[0].applied
    for fresh in (False, True):
        response = step(client, episode, own.width, own.interleave, fresh=fresh)
        result = response.result
        assert (response.reward, result.speedup, result.origin) == (0, 1, Result.SAME_AS_BASELINE)
        assert result.baseline_ns > 0


def test_a_second_step_that_changes_nothing_earns_exactly_zero(client):
    first = step(client, start(client, TWO_LOOPS))
    assert step(client, first.episode, 0, 0).reward == 0


def test_an_episode_forks_by_copying(client):
    first = step(client, start(client, TWO_LOOPS)).episode
    assert decisions(step(client, first, 2, 1).episode) == [(0, 4, 2), (1, 2, 1)]
    assert decisions(step(client, first, 8, 1).episode) == [(0, 4, 2), (1, 8, 1)]


def test_slow_results_are_clipped_at_the_penalty(client):
    result = step(client, start(client, "builtin/grayscale", penalty=0), 1, 1).result
    assert result.outcome == Result.OK
    assert result.reward == max(0, 1 - 1 / result.speedup)


def test_a_failure_ends_the_episode_with_the_penalty(client, cli):
    second_loop = "for (int i = 0; i < n; i++) copy[i] += at[i];"
    source = LYING.format(
        type="int", storage="global", source="N - 2", after=second_loop, returned=0
    )
    kernel = client.add_kernel(simdgym.Program(cli.folder / cli.write("k.c", source), "work"))
    response = step(client, start(client, kernel.id, penalty=-2.5))
    assert (response.reward, response.episode.total_reward) == (-2.5, -2.5)
    assert (response.episode.done, response.episode.next_loops) == (True, [])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"kernel_id": ""}, "names no kernel"),
        ({"kernel_id": "0" * 32}, "does not know the kernel"),
        ({"done": True}, "the episode is over"),
        ({"decisions": [{"loop": 1}]}, "decision 0 is for loop 1, but loop 0 comes then"),
        ({"decisions": [{"loop": -1}]}, "is for loop -1"),
        ({"decisions": [{"loop": 0}, {"loop": 1}]}, "the episode is over"),
        ({"decisions": [{"loop": 0}, {"loop": 1}, {"loop": 2}]}, "3 decisions for 2 loops"),
        ({"decisions": [{"factors": {"width": 5, "interleave": 1}}]}, "width 5"),
        ({"decisions": [{}], "total_reward": math.nan}, "total_reward"),
        ({"decisions": [{}], "settings": {"mode": "KERNEL"}}, "1 decisions for 2 loops"),
        ({"total_reward": 0.5}, "total_reward"),
        ({"next_loops": [1]}, r"next_loops should be \[0\]"),
        ({"settings": {"mode": 9}}, "no episode mode 9"),
        ({"settings": {"grid": 9}}, "no grid 9"),
        ({"settings": {"loop": 1}}, "mode is not LOOP"),
        ({"settings": {"mode": "LOOP", "loop": -1}}, "no loop -1"),
        ({"settings": {"penalty": math.inf}}, "penalty"),
        ({"settings": {"compile": {"fp": 9}}}, "no floating-point mode 9"),
        ({"settings": {"measure": {"budget_ms": -1}}}, "budget"),
        ({"settings": {"measure": {"processes": 1000}}}, "over the limit"),
    ],
)
def test_a_malformed_episode_is_refused(client, change, message):
    episode = episode_pb2.Episode(**{"kernel_id": start(client, TWO_LOOPS).kernel_id, **change})
    with pytest.raises(simdgym.BadInputError, match=message):
        step(client, episode)


def test_a_step_needs_an_action(client):
    with pytest.raises(simdgym.BadInputError, match="neither an index nor factors"):
        client.step(gym_pb2.StepRequest(episode=start(client, TWO_LOOPS)))


def test_observations_come_only_when_asked_for_and_follow_the_episode(client):
    episode = start(client, TWO_LOOPS)
    assert step(client, episode).observation == gym_pb2.Observation()
    parts = {"graph": True, "source": True, "ir": True}
    response = step(client, episode, observe=parts)
    observation = response.observation
    assert observation.graph.marked_loops == [1]
    assert observation.source.count(b"#pragma") == 1
    assert "@loop(" in observation.ir
    assert " x double>" not in observation.ir.replace("[1500 x double]", "")
    again = gym_pb2.ObserveRequest(episode=response.episode, observe=parts)
    assert client.observe(again) == observation


@needs_clang_22
def test_every_builtin_kernel_steps_in_one_batch(client):
    kernels = client.list_kernels()
    rng = random.Random(1)
    steps = [
        request(
            start(client, kernel.id, mode="KERNEL"), 2 ** rng.randrange(7), 2 ** rng.randrange(3)
        )
        for kernel in kernels
    ]
    responses = dict(client.step_batch(steps))
    assert len(responses) == len(kernels) >= 150
    for index, response in responses.items():
        assert response.episode.kernel_id == kernels[index].id
        assert response.result.outcome == Result.OK, kernels[index].name
