"""The commands of `simdgym-agent` that train and score. Each imports what only it needs."""

import argparse
import dataclasses
import json
import os
import re
import sys
from pathlib import Path
from typing import Any

import simdgym
from simdgym import BadInputError
from simdgym.agents import (
    RECIPES,
    SHIPPED_AGENT,
    SHIPPED_SCHEDULE_AGENT,
    Agent,
    Recipe,
    _outputs,
    _retraining,
    train,
)
from simdgym.agents._outputs import check_outputs
from simdgym.agents._registry import FAMILIES, family_of
from simdgym.agents._scoring import write_actions, write_choices
from simdgym.agents._tasks import cpu_name_in, read_tasks, training_split
from simdgym.v1 import graph_pb2

_FAMILY_FLAGS = {name: flag for each in FAMILIES.values() for name, flag in each.flags.items()}
_LENGTHS = {
    "sage_epochs": "epochs of GraphSAGE; 0 skips it",
    "epochs": "epochs of supervised learning",
    "steps": "steps of reinforcement learning",
}


def add_commands(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    for name, add_flags, run, text in (
        (
            "retrain",
            _retrain_flags,
            _retrain,
            "measure a training set on this machine, and train the shipped kind of agent on it",
        ),
        ("train", _train_flags, _train, "train an agent on a sweep"),
        ("predict", _predict_flags, _predict, "write an agent's actions for `simdgym eval`"),
        ("score", _agent_and_sweep_flags, _score, "print an agent's scores on a sweep, as JSON"),
        (
            "cost-model",
            _cost_flags,
            _compare_cost_models,
            "compare fitted cost models with LLVM's estimate",
        ),
        ("reproduce", _reproduce_flags, _reproduce, "make the tables of autograph's paper"),
        (
            "data-flow",
            _data_flow_flags,
            _train_data_flow,
            "train the GGNN on ProGraML's five tasks",
        ),
    ):
        command = commands.add_parser(name, help=text, description=text)
        command.set_defaults(run=run)
        add_flags(command)


def _retrain_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", required=True, type=Path, help="the model's file; its sweeps go to OUT.sweeps/"
    )
    parser.add_argument(
        "--schedules",
        action="store_true",
        help="train the schedule policy, not the agent for hints",
    )
    counts = "{predictor}, or {schedules} with --schedules".format_map(_retraining.COUNTS)
    parser.add_argument(
        "--count", type=_positive, help=f"how many generated kernels to measure ({counts})"
    )
    parser.add_argument("--target", help="a -march value (native)")
    parser.add_argument("--server", help="the server's address (default: start a private server)")


def _retrain(flags: argparse.Namespace) -> None:
    check_outputs({flags.out: _outputs.MODEL})
    _retraining.check_extras()
    words = [f"--{name}={value}" for name, value in _given(flags, "target", "server").items()]
    name = "schedules" if flags.schedules else "predictor"
    wanted = _retraining.training_set(name, flags.count or _retraining.COUNTS[name])
    sweeps = _retraining.measure(wanted, Path(f"{flags.out}.sweeps"), words)
    train(RECIPES[name], sweeps, progress=True).save(flags.out)


def _train_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "agent", choices=RECIPES, help="the kind of agent; the flags below change its settings"
    )
    parser.add_argument(
        "--sweep",
        action="append",
        help="the sweep's file; repeat it for more (default: the shipped sweep)",
    )
    parser.add_argument("--out", required=True, type=Path, help="the model's file")
    parser.add_argument(
        "--episodes",
        choices=["kernel", "loop"],
        default="kernel",
        help="one action for each kernel, or for each loop (kernel)",
    )
    for name, keywords in _FAMILY_FLAGS.items():
        parser.add_argument("--" + name.replace("_", "-"), **keywords)
    parser.add_argument(
        "--seed", type=int, help="the seed for the weights and all random choices (0)"
    )
    _length_flags(parser)


def _train(flags: argparse.Namespace) -> None:
    sweeps = flags.sweep or [simdgym.BUILTIN_SWEEP]
    check_outputs({flags.out: _outputs.MODEL}, sweeps)
    changes = _given(flags, *_FAMILY_FLAGS, "seed", *_LENGTHS)
    if unknown := sorted({*changes} - {*dataclasses.asdict(RECIPES[flags.agent])}):
        raise BadInputError(f"{flags.agent} takes no --{unknown[0].replace('_', '-')}")
    recipe = RECIPES[flags.agent].with_flags(changes)
    writes_checkpoints = family_of(recipe).writes_checkpoints
    checkpoint = Path(f"{flags.out}.checkpoint")
    if writes_checkpoints:
        check_outputs({checkpoint: _outputs.CHECKPOINT}, sweeps)
    agent = train(recipe, sweeps, episodes=flags.episodes, checkpoint=checkpoint, progress=True)
    agent.save(flags.out)
    if writes_checkpoints:
        checkpoint.unlink()


def _agent_and_sweep_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model",
        nargs="?",
        default=SHIPPED_AGENT,
        help="the model's file (default: the shipped agent)",
    )
    parser.add_argument(
        "--sweep",
        default=simdgym.BUILTIN_SWEEP,
        help="the sweep's file (default: the shipped sweep)",
    )
    parser.add_argument("--split", help="only the kernels of this split")
    parser.add_argument(
        "--episodes",
        choices=["kernel", "loop"],
        help="one action for each kernel, or for each loop (default: as the model was trained)",
    )


def _score(flags: argparse.Namespace) -> None:
    score = Agent.load(flags.model).score(flags.sweep, flags.split, episodes=flags.episodes)
    print(json.dumps(dataclasses.asdict(score), indent=1))


def _predict_flags(parser: argparse.ArgumentParser) -> None:
    _agent_and_sweep_flags(parser)
    parser.add_argument(
        "--top",
        type=_positive,
        default=0,
        help="look up -O3 and the agent's N best actions in the sweep, and take the fastest",
    )
    parser.add_argument(
        "--schedules", action="store_true", help="use the shipped schedule policy as the model"
    )
    parser.add_argument("--out", required=True, type=Path, help="the CSV file")


def _predict(flags: argparse.Namespace) -> None:
    check_outputs({flags.out: _outputs.ACTIONS}, [flags.sweep, flags.model])
    if flags.schedules and flags.model != SHIPPED_AGENT:
        raise BadInputError("give a model or --schedules, not both")
    agent = Agent.load(SHIPPED_SCHEDULE_AGENT if flags.schedules else flags.model)
    rows = agent.predict(flags.sweep, flags.split, episodes=flags.episodes, top=flags.top)
    if agent.proposes_schedules:
        write_choices(flags.out, ["kernel", "schedule"], rows)
    else:
        write_actions(flags.out, rows)
    facts = simdgym.SweepFile(flags.sweep).facts
    # To the agents that read each loop's features, strict mode is a loop that takes no width.
    serves_strict = agent.recipe.observation in ("loops", "candidates") and facts["fp"] == "strict"
    notes = [
        f"the model learned with {name} {agent.facts[name]}, not {facts[name]}"
        for name in ("target", *([] if serves_strict or agent.proposes_schedules else ["fp"]))
        if facts[name] != agent.facts[name]
    ]
    if "cpu_identity" in facts:
        notes.append(agent.cpu_mismatch(facts["cpu_identity"], cpu_name_in(facts)))
    for note in filter(None, notes):
        print(f"simdgym-agent: {note}", file=sys.stderr)


def _cost_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--sweep",
        default=simdgym.BUILTIN_SWEEP,
        help="the sweep's file (default: the shipped sweep)",
    )
    # The features have LLVM's cost for these.
    parser.add_argument(
        "--vf",
        type=int,
        choices=[2, 4, 8, 16, 32],
        default=8,
        help="the vectorization factor to compare at (8)",
    )
    parser.add_argument(
        "--if",
        type=_positive,
        default=1,
        dest="interleave",
        help="the interleave factor to compare at (1)",
    )
    parser.add_argument("--out", required=True, type=Path, help="the scatter plots, as PNG")


def _compare_cost_models(flags: argparse.Namespace) -> None:
    from simdgym.agents.cost_model._report import report

    check_outputs({flags.out: _outputs.PLOT}, [flags.sweep])
    tasks = read_tasks(flags.sweep, "loops", "kernel", training_split(flags.sweep))
    print(report(tasks, flags.vf, flags.interleave, flags.out))


def _reproduce_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--sweep", required=True, type=Path, help="the sweep to train on")
    parser.add_argument(
        "--test",
        required=True,
        action="append",
        type=_named_sweep,
        metavar="NAME=SWEEP",
        help="a test set; npb, polybench and gcc get the published figures beside them",
    )
    parser.add_argument(
        "--out",
        required=True,
        type=Path,
        help="the folder for the results; an interrupted run resumes",
    )
    parser.add_argument(
        "--seeds", type=_positive, default=5, help="how many seeds to train for each agent (5)"
    )
    cores = len(os.sched_getaffinity(0))
    parser.add_argument(
        "--jobs",
        type=_positive,
        default=cores,
        help="how many agents to train at once (default: one for each core)",
    )
    _length_flags(parser)


def _reproduce(flags: argparse.Namespace) -> None:
    from simdgym.agents.networks._reproduce import Experiment, reproduce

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
        help="to train and score on, by their splits (builtin, and 200 generated kernels)",
    )
    tasks = [task.name.lower() for task in graph_pb2.DataFlow.Task.DESCRIPTOR.values]
    parser.add_argument(
        "--task",
        action="append",
        choices=tasks,
        help="a task to train; repeat it for more (default: all)",
    )
    parser.add_argument(
        "--updates",
        type=_positive,
        help="training updates for each task (default: 1000 to 4000, by task)",
    )
    parser.add_argument(
        "--seed", type=int, default=0, help="the seed for the weights and all random choices (0)"
    )
    parser.add_argument("--server", help="the server's address (default: start a private server)")


def _train_data_flow(flags: argparse.Namespace) -> None:
    import torch

    from simdgym.agents.networks import _data_flow

    with simdgym.Client(flags.server) as client:
        training, held_out = _data_flow.collect_questions(client, flags.datasets)
    if not held_out:
        raise BadInputError("no kernel outside a 'train' split is left to score on")
    torch.set_flush_denormal(True)  # Gradients fade over the steps, and are then slow.
    for task in flags.task or _data_flow.TASKS:
        updates = flags.updates or _data_flow.TASKS[task].updates
        solver = _data_flow.train_solver(task, training[task], updates, flags.seed)
        for dataset, questions in held_out.items():
            score, count = _data_flow.f1_score(solver, questions[task]), len(questions[task])
            print(f"{task}: F1 {score:.3f} on {count} questions of {dataset}", flush=True)


def _length_flags(parser: argparse.ArgumentParser) -> None:
    for name, text in _LENGTHS.items():
        flag = "--" + name.replace("_", "-")
        default = getattr(Recipe(), name)
        parser.add_argument(flag, type=int, help=f"{text} ({default} for the papers' agents)")


def _given(flags: argparse.Namespace, *names: str) -> dict[str, Any]:
    return {name: getattr(flags, name) for name in names if getattr(flags, name) is not None}


def _named_sweep(text: str) -> tuple[str, Path]:
    if not (found := re.fullmatch(r"(\w[\w-]*)=(.+)", text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=SWEEP with a plain name")
    return found[1], Path(found[2])


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of at least 1")
    return int(text)
