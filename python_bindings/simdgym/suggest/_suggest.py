"""An agent's pragmas for a source file. docs/tune.md describes them."""

import copy
import os
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from simdgym._errors import BadInputError
from simdgym._grid import Factors
from simdgym.client._client import Client
from simdgym.client._program import Program
from simdgym.suggest._advisor import Advisor
from simdgym.suggest._gate import Edit, FileToPatch, macros_in, pass_through_gate
from simdgym.v1 import episode_pb2, gym_pb2, kernel_pb2


@dataclass(frozen=True)
class _LoopCopy:
    """A loop in one function: its own, or a caller, into which it may be inlined."""

    kernel: str
    loop: int
    scores: NDArray[np.float64]
    reorders: bool


@dataclass(frozen=True)
class Pragma:
    line: int
    factors: Factors
    reorders: bool


@dataclass
class Suggestion:
    #: Where the patch applies, and the file's path from there.
    folder: Path = Path()
    path: Path = Path()
    patch: bytes = b""
    #: Set if the project's compiler ignores pragmas.
    compiler_warning: str = ""
    tunable_loops: int = 0
    pragmas: list[Pragma] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def _overloads(kernel: kernel_pb2.Kernel, error: BadInputError) -> list[kernel_pb2.Kernel]:
    """One for each symbol, if the error is that its function's name is ambiguous."""
    overloads = []
    for symbol in () if kernel.source.function in error.candidates else error.candidates:
        overloads.append(copy.deepcopy(kernel))
        overloads[-1].source.function = symbol
    return overloads


class Suggester:
    """For one file, whose `program` is compile_only."""

    def __init__(
        self, client: Client, advisor: Advisor, program: Program, target: str, compiler: str
    ) -> None:
        self._client = client
        self._advisor = advisor
        self._program = program
        self._settings = kernel_pb2.CompileSettings(target=target)
        self._suggestion = Suggestion()
        self._compiler = compiler
        self._to_patch: FileToPatch | None = None
        # By line and column.
        self._copies: dict[tuple[int, int], list[_LoopCopy]] = defaultdict(list)

    def suggest(self, tell: Callable[[str], None]) -> Suggestion:
        """Chooses a pragma for each loop, and makes a patch of those that pass the gate.

        `tell` is told of each stage.
        """
        to_patch = self._examine_functions(tell)
        tell(f"choosing pragmas for {len(self._copies)} loops")
        macros = macros_in(to_patch.text)
        suggestion = self._suggestion
        suggestion.tunable_loops = len(self._copies)
        proposed: list[tuple[Edit, Pragma]] = []
        for (line, _), copies in sorted(self._copies.items()):
            # One pragma serves every copy of the loop, so it must suit them all.
            action = np.min([each.scores for each in copies], axis=0).argmax()
            if action == 0:
                continue
            factors = self._advisor.agent.factors[action]
            edit = Edit.between(to_patch.text, self._source_with(copies[0], factors))
            if edit.touches(macros):
                suggestion.warnings.append(f"left out line {line}: a macro may have other uses")
            elif edit.text or edit.end > edit.begin:
                reorders = factors[0] > 1 and any(each.reorders for each in copies)
                proposed.append((edit, Pragma(line, factors, reorders)))
        tell(f"checking {len(proposed)} pragmas with your compiler")
        self._keep_what_passes(to_patch, proposed)
        return suggestion

    def _keep_what_passes(self, to_patch: FileToPatch, proposed: list[tuple[Edit, Pragma]]) -> None:
        fp = kernel_pb2.STRICT if self._advisor.strict else kernel_pb2.PRAGMA
        settings = kernel_pb2.CompileSettings(fp=fp, target=self._settings.target)
        result = pass_through_gate(
            to_patch, [edit for edit, _ in proposed], settings, self._compiler
        )
        suggestion = self._suggestion
        suggestion.patch, suggestion.compiler_warning = result.patch, result.warning
        suggestion.folder, suggestion.path = result.folder, result.path
        for (_, pragma), objection in zip(proposed, result.objections, strict=True):
            if objection:
                suggestion.warnings.append(f"left out line {pragma.line}: {objection}")
            else:
                suggestion.pragmas.append(pragma)

    def _examine_whole_file(self) -> FileToPatch | None:
        """One compilation serves all functions, if the agent reads only each loop's features."""
        if self._program.function or not self._advisor.parts <= {"bundle", "features"}:
            return None
        try:
            self._examine(self._client.add_kernel(replace(self._program, function="*")))
        except BadInputError:  # The functions alone say which of them is at fault.
            return None
        return self._to_patch

    def _examine_functions(self, tell: Callable[[str], None]) -> FileToPatch:
        path = os.fspath(self._program.path)
        if not os.path.isfile(path) or path.lower().endswith((".json", ".toml", ".ll")):
            raise BadInputError(f"{path} is not a file of C or C++")
        listed = self._client.list_kernels(self._program)
        errors: list[BadInputError] = []
        tell(f"examining {len(listed)} functions")
        if len(listed) > 1 and (to_patch := self._examine_whole_file()):
            return to_patch
        for number, kernel in enumerate(listed, 1):
            tell(f"examining function {number} of {len(listed)}")
            if kernel.reason:
                raise BadInputError(f"{path}: {kernel.reason}")
            try:
                self._examine(self._client.add_kernel(kernel))
            except BadInputError as error:
                if not self._program.function and (overloads := _overloads(kernel, error)):
                    listed += overloads
                    continue
                # A source that does not compile fails alike for every function.
                if errors and str(error) == str(errors[-1]):
                    raise
                errors.append(error)
                reason = str(error).splitlines()[0]
                self._suggestion.warnings.append(f"left out {kernel.source.function}: {reason}")
        if self._to_patch is None:
            raise errors[0]
        return self._to_patch

    def _examine(self, kernel: kernel_pb2.Kernel) -> None:
        request = gym_pb2.ListLoopsRequest(kernel=kernel.id, compile=self._settings)
        listing = self._client.list_loops(request)
        parts = dict.fromkeys({"source", *self._advisor.parts}, True)
        seen = self._client.observe(gym_pb2.ObserveRequest(kernel=request, observe=parts))
        file = os.path.normpath(listing.file)
        if file not in {each.path for each in seen.bundle.files}:
            raise BadInputError(f"the loops are in the system header {file}")
        if self._to_patch is None:
            server = self._server
            self._to_patch = FileToPatch(kernel, seen.bundle, file, seen.source, server.compiler)
            self._suggestion.warnings += self._advisor.mismatches(
                server, self._settings, seen.bundle
            )
        if seen.source != self._to_patch.text:
            raise BadInputError(f"it lies in another file, {listing.file}")
        compile_with = partial(self._code_with, request)
        scored = self._advisor.score_loops(listing.loops, seen, self._server, compile_with)
        for index, scores in scored.items():
            loop, features = listing.loops[index], seen.features.loops[index]
            if loop.file:  # A header has other users, and the patch is for this file.
                continue
            loop_copy = _LoopCopy(kernel.id, index, scores, features.vectorizing_reorders)
            self._copies[loop.line, loop.column].append(loop_copy)

    @cached_property
    def _server(self) -> gym_pb2.ServerInfo:
        return self._client.server_info()

    def _code_with(
        self, kernel: gym_pb2.ListLoopsRequest, hints: Mapping[int, Factors]
    ) -> Sequence[episode_pb2.LoopCode]:
        request = gym_pb2.ObserveRequest(
            kernel=kernel, variant=_variant_of(hints), observe={"candidates": [{}]}
        )
        return self._client.observe(request).candidates[0].loops

    def _source_with(self, loop_copy: _LoopCopy, factors: Factors) -> bytes:
        request = gym_pb2.ObserveRequest(
            kernel=gym_pb2.ListLoopsRequest(kernel=loop_copy.kernel, compile=self._settings),
            variant=_variant_of({loop_copy.loop: factors}),
            observe={"source": True, "guard_pragmas": True},
        )
        return self._client.observe(request).source


def _variant_of(hints: Mapping[int, Factors]) -> episode_pb2.Variant:
    variant = episode_pb2.Variant()
    for loop, (width, interleave) in hints.items():
        variant.hints.add(loop=loop, factors={"width": width, "interleave": interleave})
    return variant
