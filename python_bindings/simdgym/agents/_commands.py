"""The command line of `simdgym-agent`."""

import argparse
import dataclasses
import os
import re
import sys
from pathlib import Path

import torch

import simdgym
from simdgym import BadInputError
from simdgym.agents import RECIPES, Agent, Recipe, _data_flow, train
from simdgym.agents._recipe import ENCODERS, LEARNERS
from simdgym.agents._reproduce import Experiment, reproduce
from simdgym.agents._scoring import write_actions

_LENGTHS = {
    "sage_epochs": "of GraphSAGE; 0 leaves it out",
    "epochs": "of supervised learning",
    "steps": "of reinforcement learning",
}


def parse() -> argparse.Namespace:
    """Its `run` takes it and does the work."""
    parser = argparse.ArgumentParser("simdgym-agent", description="Trains and applies agents.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, add_flags, run, text in (
        ("train", _train_flags, _train, "train an agent on a sweep"),
        ("predict", _predict_flags, _predict, "write an agent's actions for `simdgym eval`"),
        ("reproduce", _reproduce_flags, _reproduce, "make the tables of autograph's paper"),
        ("data-flow", _data_flow_flags, _solve, "train the GGNN on ProGraML's five tasks"),
    ):
        command = commands.add_parser(name, help=text, description=text)
        command.set_defaults(run=run)
        add_flags(command)
    return parser.parse_args()


def _train_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agent", choices=RECIPES, help="the flags below change its recipe")
    parser.add_argument("--sweep", default=simdgym.BUILTIN_SWEEP, help="(the shipped one)")
    parser.add_argument("--out", required=True, type=Path, help="the model's file")
    parser.add_argument("--episodes", choices=["kernel", "loop"], default="kernel", help="(kernel)")
    parser.add_argument("--encoder", choices=ENCODERS, help="what embeds a kernel")
    parser.add_argument("--learner", choices=LEARNERS, help="what trains the policy")
    parser.add_argument("--seed", type=int, help="for the weights and all draws (0)")
    _length_flags(parser)


def _train(flags: argparse.Namespace) -> None:
    _check_out(flags.out, flags.sweep)
    changes = _given(flags, "encoder", "learner", "seed", *_LENGTHS)
    if flags.encoder == "code2vec":
        changes.setdefault("sage_epochs", 0)
    recipe = dataclasses.replace(RECIPES[flags.agent], **changes)  # type: ignore[arg-type]
    checkpoint = Path(f"{flags.out}.checkpoint")
    agent = train(
        recipe, flags.sweep, episodes=flags.episodes, checkpoint=checkpoint, progress=True
    )
    agent.save(flags.out)
    checkpoint.unlink()


def _predict_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", help="a file from `train`")
    parser.add_argument("--sweep", default=simdgym.BUILTIN_SWEEP, help="(the shipped one)")
    parser.add_argument("--split", help="only these kernels")
    parser.add_argument("--out", required=True, type=Path, help="the CSV file")


def _predict(flags: argparse.Namespace) -> None:
    _check_out(flags.out, flags.sweep, flags.model)
    agent = Agent.load(flags.model)
    write_actions(flags.out, agent.predict(flags.sweep, flags.split))
    facts = simdgym.read_sweep(flags.sweep).attrs
    for name in ("fp", "target", "cpu"):
        if facts[name] != agent.facts[name]:
            note = f"the model learned with {name} {agent.facts[name]}, not {facts[name]}"
            print(f"simdgym-agent: {note}", file=sys.stderr)


def _reproduce_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--sweep", required=True, type=Path, help="to train on")
    parser.add_argument(
        "--test",
        required=True,
        action="append",
        type=_named_sweep,
        metavar="NAME=SWEEP",
        help="a test set; npb, polybench and gcc get the published figures beside them",
    )
    parser.add_argument("--out", required=True, type=Path, help="a folder; one in use is resumed")
    parser.add_argument("--seeds", type=_positive, default=5, help="for each agent (5)")
    cores = len(os.sched_getaffinity(0))
    parser.add_argument("--jobs", type=_positive, default=cores, help="agents at once (the cores)")
    _length_flags(parser)


def _reproduce(flags: argparse.Namespace) -> None:
    if len(tests := dict(flags.test)) < len(flags.test):
        raise BadInputError("two test sets have the same name")
    experiment = Experiment(flags.sweep, tests, flags.out, flags.seeds, _given(flags, *_LENGTHS))
    print(reproduce(experiment, flags.jobs).read_text(encoding="utf-8"), end="")


def _data_flow_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "datasets",
        nargs="*",
        default=["builtin", "gems:1,count=200,cache=1M,line=64"],
        metavar="DATASET",
        help="all but their train splits are held out (builtin, and 200 generated kernels)",
    )
    parser.add_argument("--task", action="append", choices=_data_flow.TASKS, help="(all)")
    parser.add_argument("--updates", type=_positive, help="for each task (1000 to 4000)")
    parser.add_argument("--seed", type=int, default=0, help="for the weights and all draws (0)")
    parser.add_argument("--server", help="its address (a private one)")


def _solve(flags: argparse.Namespace) -> None:
    with simdgym.Client(flags.server) as client:
        training, held_out = _data_flow.ask(client, flags.datasets)
    if not held_out:
        raise BadInputError("no kernel outside a 'train' split is left to score on")
    torch.set_flush_denormal(True)  # Gradients fade over the steps, and are then slow.
    for task in flags.task or _data_flow.TASKS:
        updates = flags.updates or _data_flow.TASKS[task].updates
        solver = _data_flow.learn(task, training[task], updates, flags.seed)
        for dataset, questions in held_out.items():
            score, count = _data_flow.f1_score(solver, questions[task]), len(questions[task])
            print(f"{task}: F1 {score:.3f} on {count} questions of {dataset}", flush=True)


def _length_flags(parser: argparse.ArgumentParser) -> None:
    for name, text in _LENGTHS.items():
        flag = "--" + name.replace("_", "-")
        parser.add_argument(flag, type=int, help=f"{text} ({getattr(Recipe(), name)})")


def _given(flags: argparse.Namespace, *names: str) -> dict[str, int]:
    return {name: getattr(flags, name) for name in names if getattr(flags, name) is not None}


def _check_out(out: Path, *inputs: str) -> None:
    if out.is_dir() or not os.access(out.parent, os.W_OK):
        raise BadInputError(f"cannot write {out}: it is a folder, or not in a writable one")
    if out.exists() and any(os.path.exists(each) and out.samefile(each) for each in inputs):
        raise BadInputError(f"{out} is an input; choose another file for --out")


def _named_sweep(text: str) -> tuple[str, Path]:
    if not (found := re.fullmatch(r"(\w[\w-]*)=(.+)", text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=SWEEP with a plain name")
    return found[1], Path(found[2])


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of at least 1")
    return int(text)
