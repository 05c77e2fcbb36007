"""The commands of `simdgym-agent` that advise on a user's own code."""

import argparse
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path

from simdgym import BadInputError
from simdgym.agents import SHIPPED_AGENT, SHIPPED_SCHEDULE_AGENT, Agent
from simdgym.agents._agent import worth_measuring
from simdgym.agents.schedules._proposals import ranked_choices
from simdgym.client._client import Client
from simdgym.client._program import Program
from simdgym.suggest._advisor import Advisor
from simdgym.suggest._suggest import Suggester, Suggestion
from simdgym.v1 import gym_pb2


def add_commands(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    text = "print a patch for a source file, without running it"
    suggest = commands.add_parser(
        "suggest", help=text, description=text, epilog="After --, give the file's clang flags."
    )
    suggest.set_defaults(run=_suggest)
    suggest.add_argument("file", metavar="FILE", help="a C or C++ source")
    suggest.add_argument(
        "--function", default="", help="examine only this function and what it calls"
    )
    suggest.add_argument(
        "-p",
        "--compile-commands",
        default="",
        help="the project's compile_commands.json, or its folder",
    )
    suggest.add_argument(
        "--object",
        action="append",
        default=[],
        help="if the project compiles the file twice, use the command whose object path has this",
    )
    suggest.add_argument(
        "--target", default="", help="a -march value (the project's, or else native)"
    )
    suggest.add_argument(
        "--cc",
        default="",
        help="the clang that checks the patch (with -p the project's, else the server's version)",
    )
    suggest.add_argument("--server", help="the server's address (default: start a private server)")
    suggest.add_argument("--store", help="the private server's folder (~/.cache/simdgym)")

    # These have no help, and are no public interface: `simdgym tune` calls them.
    rank = commands.add_parser("rank")
    rank.set_defaults(run=_rank)
    rank.add_argument("folder", type=Path)
    rank.add_argument("--top", type=int, required=True)
    rank_plans = commands.add_parser("rank-plans")
    rank_plans.set_defaults(run=_rank_plans)
    rank_plans.add_argument("folder", type=Path)
    rank_plans.add_argument("--model", default=SHIPPED_SCHEDULE_AGENT)

    for command in (suggest, rank):
        command.add_argument(
            "--model", default=SHIPPED_AGENT, help="the model's file (default: the shipped agent)"
        )
        command.add_argument(
            "--fp",
            choices=["strict", "pragma"],
            default="strict",
            help="with pragma, a hint may reorder floats (strict)",
        )


def _warn(message: str) -> None:
    print(f"simdgym-agent: warning: {message}", file=sys.stderr)


def _progress() -> Callable[[str], None]:
    """Prints a stage at most once a second, so a small file shows none."""
    last = time.monotonic()

    def tell(stage: str) -> None:
        nonlocal last
        if time.monotonic() - last >= 1:
            print(f"simdgym-agent: {stage}", file=sys.stderr)
            last = time.monotonic()

    return tell


def _suggest(flags: argparse.Namespace) -> None:
    program = Program(
        flags.file,
        flags.function,
        flags.clang_flags,
        compile_commands=flags.compile_commands,
        compile_only=True,
        objects=flags.object,
        project_target=True,
    )
    agent = Agent.load(flags.model)
    if agent.proposes_schedules:
        raise BadInputError(f"{flags.model} proposes schedules, and `suggest` writes only pragmas")
    advisor = Advisor(agent, flags.fp == "strict", cautious=True)
    with Client(flags.server, flags.store) as client, warnings.catch_warnings(record=True) as notes:
        suggestion = Suggester(client, advisor, program, flags.target, flags.cc).suggest(
            _progress()
        )
    told = [
        suggestion.compiler_warning,
        *(str(note.message) for note in notes),
        *suggestion.warnings,
    ]
    for warning in filter(None, dict.fromkeys(told)):
        _warn(warning)
    print(_summary(suggestion), file=sys.stderr)
    sys.stdout.buffer.write(suggestion.patch)


def _summary(suggestion: Suggestion) -> str:
    lines = []
    for pragma in suggestion.pragmas:
        width, interleave = pragma.factors
        line = f"{suggestion.path}:{pragma.line}: "
        line += "warning: " if pragma.reorders else ""
        line += f"{width} x {interleave}"
        lines.append(line + (" reorders floating-point operations" if pragma.reorders else ""))
    counts = f"{len(suggestion.pragmas)} of {suggestion.tunable_loops} tunable loop(s) get a pragma"
    ending = f"; apply the patch in {suggestion.folder}" if lines else ", so there is no patch"
    return "\n".join([*lines, f"simdgym-agent: {counts}{ending}"])


def _rank(flags: argparse.Namespace) -> None:
    agent = Agent.load(flags.model)
    agent = Agent.load() if agent.proposes_schedules else agent
    advisor = Advisor(agent, flags.fp == "strict", cautious=False)
    start = gym_pb2.ResetResponse.FromString((flags.folder / "start").read_bytes())
    server = gym_pb2.ServerInfo.FromString((flags.folder / "server").read_bytes())
    for mismatch in advisor.mismatches(
        server, start.episode.settings.compile, start.observation.bundle
    ):
        _warn(mismatch)
    for loop, scores in advisor.score_loops(start.loops, start.observation, server).items():
        for action in worth_measuring(scores, advisor.agent.factors, flags.top):
            print(loop, *advisor.agent.factors[action])


def _rank_plans(flags: argparse.Namespace) -> None:
    agent = Agent.load(flags.model)
    agent = agent if agent.proposes_schedules else Agent.load(SHIPPED_SCHEDULE_AGENT)
    nests = gym_pb2.ListNestsResponse.FromString((flags.folder / "nests").read_bytes()).nests
    seen = gym_pb2.Observation.FromString((flags.folder / "observation").read_bytes())
    for nest in nests:
        for position, part in enumerate(nest.parts):
            for choice, _ in ranked_choices(agent.scores, part, seen.features):
                print(nest.index, position, choice.plan, choice.hint)
