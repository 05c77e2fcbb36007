"""Rewrite-v0, the reward functions and the MCP server."""

import asyncio
import functools
import json
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import gymnasium
import mcp
import pytest
import simdgym
from gymnasium.utils.env_checker import check_env
from project_support import shell, write_commands
from rewrite_support import QUICK, SLOW, SUM

from support import CLANG

OWN = SUM[SUM.index("void loop") :]
WRONG = "```c\nvoid loop(void) { total = 1; }\n```"


@pytest.fixture
def dataset(cli):
    cli.write("set/sum.c", SUM)
    cli.write("set/broken.c", "void loop(void) { for (;;) undeclared++; }")
    return cli.folder / "set"


def test_an_episodes_rewards_add_up_to_its_best_attempt(server, dataset):
    with gymnasium.make(
        "simdgym/Rewrite-v0", dataset=dataset, server=server.address, turns=4
    ) as env:
        prompt, info = env.reset(options={"kernel": "sum"})
        assert SUM in prompt
        assert "bit for bit" in prompt
        assert info == {"kernel": "sum", "definition": OWN.strip()}
        steps = [env.step(reply) for reply in (WRONG, f"So:\n```c\n{OWN}```", OWN, "Prosa, ü")]
        assert [(each[1], each[2]) for each in steps] == [
            (-9, False),
            (9, False),
            (0, False),
            (0, True),
        ]
        assert steps[0][0].startswith("WRONG_OUTPUT: 'total' is wrong at index 0")
        assert steps[1][0].startswith(f"OK: right on {steps[1][4]['inputs_checked']} inputs")
        assert all(each[0] in env.observation_space for each in steps)
        with pytest.raises(gymnasium.error.ResetNeeded):
            env.step(OWN)
        with pytest.raises(simdgym.BadInputError, match="undeclared"):
            env.reset(options={"kernel": "broken"})


def test_the_environment_follows_gymnasiums_rules(server):
    with gymnasium.make("simdgym/Rewrite-v0", dataset="builtin/dot", server=server.address) as env:
        check_env(env.unwrapped)


def test_the_reward_functions_take_what_trl_and_verl_pass(server, dataset):
    with pytest.warns(UserWarning, match="leaving out broken"):
        (row,) = simdgym.llm.prompts(dataset, server=server.address)
    assert SUM in row["prompt"][0]["content"]
    replies = [OWN, WRONG, "", "\ud800" * 2_000_000]
    rewards = [0, -2, -2, -2]
    options = {"server": server.address, "penalty": -2}

    reward = pickle.loads(pickle.dumps(functools.partial(simdgym.llm.trl_reward, **options)))
    columns = {name: [value] * 4 for name, value in row.items() if name != "prompt"}
    chats = [[{"role": "assistant", "content": reply}] for reply in replies]
    for completions in (replies, chats):
        given = {
            "prompts": [row["prompt"]] * 4,
            "completions": completions,
            "completion_ids": [[]] * 4,
        }
        assert reward(**given, **columns, trainer_state=None) == rewards

    truth = row["reward_model"]["ground_truth"]
    scores = simdgym.llm.compute_scores(
        data_sources=columns["data_source"],
        solution_strs=replies,
        ground_truths=[truth] * 4,
        extra_infos=columns["extra_info"],
        **options,
    )
    assert [(each["score"], each["acc"]) for each in scores] == [(0, 1), (-2, 0), (-2, 0), (-2, 0)]

    def score(reply):
        return simdgym.llm.compute_score(
            data_source="simdgym", solution_str=reply, ground_truth=truth, extra_info={}, **options
        )

    with ThreadPoolExecutor() as pool:
        assert [*pool.map(score, replies)] == scores
    with pytest.raises(simdgym.BadInputError, match="not a task"):
        simdgym.llm.compute_score("simdgym", OWN, "42", **options)


def test_a_coding_agent_gets_from_a_profile_to_a_patch_and_reads_nothing_outside(cli, server):
    outside = cli.folder / cli.write("outside.h", "hidden_word;")
    cli.folder /= "project"
    cli.write("slow.c", SLOW.replace("< 100", "< 600"))
    cli.write("leak.c", '#include "../outside.h"\nvoid loop(void) {}')
    (cli.folder / "link.c").symlink_to(outside)
    write_commands(cli, f"{CLANG} -O2 -o slow slow.c")
    shell(cli, CLANG, "-O2", "-g", "-o", "slow", "slow.c")
    kernel = {"kernel": {"file": "slow.c", "function": "totals", "build": "."}}
    program = mcp.StdioServerParameters(
        command=str(Path(sys.executable).with_name("simdgym-agent")),
        args=["mcp", "--server", server.address],
        cwd=cli.folder,
    )

    async def session():
        async with mcp.Client(program) as agent:

            async def call(tool, fails=False, **arguments):
                answer = await agent.call_tool(tool, arguments)
                assert answer.is_error == fails, answer.content
                return answer.content[0].text if fails else json.loads(answer.content[0].text)

            hot = await call("list_hot_loops", build=".", command=["slow"])
            assert hot["loops"][0]["function"] == "totals"
            shown = await call("show_kernel", **kernel)
            assert shown["definition"] in SLOW
            assert shown["nests"][0]["loops"] == "i { j }"
            assert any("not vectorized" in remark for remark in shown["remarks"])
            assert (await call("try_schedule", **kernel, schedule="jam(i, 2)"))["outcome"] == "OK"
            assert "no loop" in await call("try_schedule", True, **kernel, schedule="jam(q, 2)")
            assert (await call("try_rewrite", **kernel, code=QUICK))["assumes_no_overlap"]
            patch = await call("make_patch", **kernel, code=QUICK, assume_no_overlap=True)
            assert "+  unsigned sum = 1;\n" in patch["patch"], patch

            refusals = [await call("list_hot_loops", True, build=".", command=["/bin/true"])]
            for file in ("../outside.h", "link.c", "leak.c"):
                refusals.append(await call("show_kernel", True, kernel={"file": file}))
            flags = {"file": "slow.c", "function": "totals", "flags": ["-include", str(outside)]}
            refusals.append(await call("make_patch", True, kernel=flags))
            skipped = f'#ifndef __clang__\n#include "../outside.h"\n#endif\n{QUICK}'
            refusals.append(await call("make_patch", True, **kernel, code=skipped))
            assert all("lies outside" in text and "hidden_word" not in text for text in refusals), (
                refusals
            )

    asyncio.run(session())
    assert "sum" not in (cli.folder / "slow.c").read_text()
