"""Where an episode of Transform-v0 stands, and how it is shown. See docs/train.md."""

import operator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from simdgym._grid import Grid
from simdgym.observations import _text
from simdgym.observations._features import FEATURE_NAMES, scale
from simdgym.observations._forms import ObservationForm, ObservationOptions, text_form
from simdgym.observations._state import State
from simdgym.v1 import episode_pb2

#: By form, what it needs from the server.
PARTS = {name: {name} for name in ("graph", "features", "source")}

_LEVELS = 4
# As in _features.py, each with the value that is observed as 1.
_LEVEL_BOUNDS = {
    "jam": 16,
    "is_tile": 1,
    "is_tiled": 1,
    "children": 8,
    **{
        f"{kind}.{stride}": 8
        for kind in ("reads", "writes")
        for stride in ("invariant", "unit", "other")
    },
}
_LOOP_BOUNDS = {"transforming": 1, "steps_left": 6, "carries_dependence": 1, "guessed_cycles": 32}
_level_values = operator.attrgetter(*_LEVEL_BOUNDS)

#: The columns of Transform-v0's observation "features".
TRANSFORM_FEATURE_NAMES = (
    *FEATURE_NAMES,
    *_LOOP_BOUNDS,
    *(f"L{level}.{name}" for level in range(_LEVELS) for name in _LEVEL_BOUNDS),
)


@dataclass(frozen=True)
class NestState(State):
    """Its `observed` shows the kernel under the schedule so far."""

    episode: episode_pb2.Episode = field(default_factory=episode_pb2.Episode)
    focus: episode_pb2.Focus = field(default_factory=episode_pb2.Focus)
    action_count: int = 0

    @property
    def is_over(self) -> bool:
        return self.episode.done

    @property
    def stage(self) -> str:
        stage = episode_pb2.Cursor.OVER if self.is_over else self.episode.progress.cursor.stage
        return str(episode_pb2.Cursor.Stage.Name(stage))

    def mask(self) -> NDArray[np.int8]:
        if self.is_over:  # A mask of zeros could not be sampled from.
            return np.eye(1, self.action_count, dtype=np.int8).ravel()
        return np.array([not choice.refusal for choice in self.focus.choices], np.int8)

    def info(self) -> dict[str, Any]:
        return {
            "kernel": self.observed.kernel.name,
            "synthetic_inputs": self.observed.kernel.synthetic_inputs,
            "stage": self.stage,
            "line": self.focus.line,
            "levels": tuple(level.name for level in self.focus.levels),
            "schedule": self.episode.schedule,
            "action_mask": self.mask(),
        }


def form_for(options: ObservationOptions, grid: Grid) -> ObservationForm:
    if options.observation == "features":
        box = spaces.Box(0, 1, (len(TRANSFORM_FEATURE_NAMES),), np.float32)
        return ObservationForm(box, _features, _render)
    form = text_form(_source) if options.observation == "source" else options.graph_form(grid)
    return replace(form, render=_render)


def _features(state: NestState) -> NDArray[np.float32]:
    focus = state.focus
    steps_left = 0 if state.is_over else state.episode.progress.steps_left
    own = [
        state.stage == "TRANSFORMING",
        steps_left,
        focus.carries_dependence,
        focus.guessed_cycles,
    ]
    levels = np.zeros((_LEVELS, len(_LEVEL_BOUNDS)))
    for row, level in zip(levels, focus.levels, strict=False):
        row[:] = scale(_level_values(level), [*_LEVEL_BOUNDS.values()])
    parts = [state.observed.features(state.marked), scale(own, [*_LOOP_BOUNDS.values()]), *levels]
    return np.concatenate(parts, dtype=np.float32)


def _status(state: NestState) -> list[str]:
    lines = [f"schedule: {state.episode.schedule or 'none'}"]
    if not state.is_over:
        task = "transform" if state.stage == "TRANSFORMING" else "choose factors for"
        names = (f", L{i} = {level.name}" for i, level in enumerate(state.focus.levels))
        place = f"line {state.focus.line} of the original"
        lines.append(f"next: {task} the loop at {place}{''.join(names)}")
    return [*map(_text.plain, lines)]


def _source(state: NestState) -> str:
    notes = "".join(f"// {line}\n" for line in _status(state))
    return _text.source_of(state).removesuffix("\n") + "\n\n" + notes


def _render(state: NestState, result: dict[str, Any]) -> str:
    return "\n  ".join([_text.title_of(state, result), *_status(state)]) + "\n"
