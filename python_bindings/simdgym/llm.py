"""Prompts and rewards for training a language model to write faster code; see docs/llm.md.

Example:
    >>> rows = simdgym.llm.prompts("builtin/saxpy")
    >>> simdgym.llm.trl_reward(completions=["I cannot help."], task=[rows[0]["task"]])
    [-9.0]
"""

import json
import os
import threading
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from simdgym._errors import BadInputError, Error
from simdgym.client._client import Client
from simdgym.client._program import StrPath
from simdgym.envs._backend import KernelList
from simdgym.envs._dataset import Source
from simdgym.envs._env import live_settings, sources_of
from simdgym.rewrites import _tasks
from simdgym.rewrites._replies import extract_code
from simdgym.v1 import episode_pb2, kernel_pb2

__all__ = ["compute_score", "compute_scores", "extract_code", "prompts", "trl_reward"]

_PENALTY = -9.0
_clients: dict[tuple[int, str | None, StrPath | None], Client] = {}
_connecting = threading.Lock()


def prompts(
    dataset: Source | Sequence[Source] = "builtin",
    *,
    split: str | None = None,
    fp: str = "strict",
    target: str = "",
    chat: bool = True,
    server: str | None = None,
    store: StrPath | None = None,
) -> list[dict[str, Any]]:
    """Makes one prompt for each kernel of a dataset.

    Each kernel's own text is first tried as a rewrite. A kernel for which that fails is left out,
    with a warning, so that no reward can fail later.

    Args:
        dataset: As for an environment.
        split: Only the kernels of this split.
        fp: With "strict" the bits must match. "pragma" and "fast" allow another rounding.
        target: A -march value. By default the kernel's own, or else the server's CPU.
        chat: Give each prompt as a list of messages. Otherwise it is a string.
        server: Its address. By default a private one, which runs until this process ends.
        store: The private server's folder.

    Returns:
        Rows for `datasets.Dataset.from_list`. TRL reads "prompt" and "task". verl reads "prompt",
        "data_source", "reward_model" and "extra_info". "kernel" is the kernel's name.
    """
    client, settings = _client_for(server, store), _settings_of(fp, target, _PENALTY)
    listed = [kernel for source in sources_of(dataset) for kernel in client.list_kernels(source)]
    loaded: list[tuple[kernel_pb2.Kernel, _tasks.Task]] = []
    for kernel in (listed[position] for position in KernelList(listed, split).positions):
        try:
            kernel = kernel if kernel.reason else client.add_kernel(kernel)
            if kernel.reason:
                raise BadInputError(kernel.reason)
            loaded.append((kernel, _tasks.task_of(client, kernel.id, settings.compile)))
        except BadInputError as error:
            warnings.warn(f"leaving out {kernel.name}: {error}", stacklevel=2)
    requests = [_tasks.request_for(each.id, task.definition, settings) for each, task in loaded]
    results = dict(client.evaluate_batch(requests))
    rows: list[dict[str, Any]] = []
    for position, (kernel, task) in enumerate(loaded):
        try:
            _tasks.check_own_text(_result_or_raise(results[position]))
        except BadInputError as error:
            warnings.warn(f"leaving out {kernel.name}: {error}", stacklevel=2)
            continue
        key = json.dumps(
            {"kernel": kernel.id, "function": task.function, "fp": fp, "target": target}
        )
        rows.append(
            {
                "prompt": [{"role": "user", "content": task.prompt}] if chat else task.prompt,
                "kernel": kernel.name,
                "task": key,
                "data_source": "simdgym",
                "reward_model": {"style": "rule", "ground_truth": key},
                "extra_info": {"index": len(rows), "kernel": kernel.name},
            }
        )
    if not rows:
        raise BadInputError("no kernel of the dataset can be used")
    return rows


def trl_reward(
    prompts: object = None,
    completions: Sequence[str | Sequence[Mapping[str, Any]]] = (),
    *,
    task: Sequence[str],
    penalty: float = _PENALTY,
    wait_seconds: float = 0,
    server: str | None = None,
    store: StrPath | None = None,
    **_: Any,
) -> list[float]:
    """A reward function for TRL's trainers. All completions go to the server as one batch.

    Args:
        prompts: Not used.
        completions: The replies, each a string or a list of messages.
        task: The dataset's column of that name, which TRL passes on.
        penalty: The reward of code that fails, and the least reward of slow code.
        wait_seconds: How long a measurement may wait for a quiet core.
        server: As for `prompts`. Set these four with `functools.partial`.
        store: As for `prompts`.

    Returns:
        For each completion, 1 - 1 / speedup, or the penalty.

    Raises:
        ServerError: The server failed. That never becomes a reward.
    """
    replies = [each if isinstance(each, str) else _last_reply(each) for each in completions]
    results = _evaluate(replies, task, penalty, wait_seconds, server, store)
    return [result.reward for result in results]


def compute_scores(
    data_sources: object,
    solution_strs: Sequence[str],
    ground_truths: Sequence[str],
    extra_infos: object = None,
    *,
    penalty: float = _PENALTY,
    wait_seconds: float = 0,
    server: str | None = None,
    store: StrPath | None = None,
    **_: Any,
) -> list[dict[str, float]]:
    """A reward function for verl's `batch` reward manager. It sends all replies as one batch.

    Args:
        data_sources: Not used.
        solution_strs: The replies.
        ground_truths: Those of their rows.
        extra_infos: Not used.
        penalty: As for `trl_reward`. Set these four with verl's `reward_kwargs`.
        wait_seconds: As for `trl_reward`.
        server: As for `prompts`.
        store: As for `prompts`.

    Returns:
        For each reply its "score", and for verl's logs "acc" (1 if it is right) and "speedup".
    """
    return [
        {"score": each.reward, "acc": float(each.outcome == each.OK), "speedup": each.speedup}
        for each in _evaluate(solution_strs, ground_truths, penalty, wait_seconds, server, store)
    ]


def compute_score(
    data_source: object,
    solution_str: str,
    ground_truth: str,
    extra_info: object = None,
    **more: Any,
) -> dict[str, float]:
    """The same for one reply, as verl's other reward managers call it."""
    return compute_scores([data_source], [solution_str], [ground_truth], [extra_info], **more)[0]


def _evaluate(
    replies: Sequence[str],
    tasks: Sequence[str],
    penalty: float,
    wait_seconds: float,
    server: str | None,
    store: StrPath | None,
) -> list[episode_pb2.Result]:
    if len(replies) != len(tasks):
        raise BadInputError(f"there are {len(replies)} replies, but {len(tasks)} tasks")
    requests = []
    for reply, text in zip(replies, tasks, strict=True):
        try:
            task = json.loads(text)
            kernel, function = task["kernel"], task["function"]
            settings = _settings_of(task["fp"], task["target"], penalty, wait_seconds)
        except (json.JSONDecodeError, KeyError, TypeError):
            raise BadInputError(f"{text!r} is not a task from simdgym.llm.prompts") from None
        requests.append(_tasks.request_for(kernel, extract_code(reply, function), settings))
    results = dict(_client_for(server, store).evaluate_batch(requests))
    return [_result_or_raise(results[position]) for position in range(len(requests))]


def _result_or_raise(answer: episode_pb2.Result | Error) -> episode_pb2.Result:
    if isinstance(answer, Error):
        raise answer
    return answer


def _last_reply(messages: Sequence[Mapping[str, Any]]) -> str:
    replies = [each.get("content") for each in messages if each.get("role") == "assistant"]
    content = (replies[-1] if replies else None) or ""
    return (
        content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
    )


def _settings_of(
    fp: str, target: str, penalty: float, wait_seconds: float = 0
) -> episode_pb2.Settings:
    return live_settings("full", fp, target, penalty, wait_seconds=wait_seconds)


def _client_for(server: str | None, store: StrPath | None) -> Client:
    """Trainers call a reward function from many threads, and give it nowhere to keep a client."""
    with _connecting:
        client = _clients.setdefault((os.getpid(), server, store), Client(server, store))
        client.server_info()
        return client
