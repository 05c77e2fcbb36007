"""A small network that gives the cost of each part of a loop, from which its time follows.

The same code runs on NumPy, to predict, and on PyTorch, to learn.
"""

from collections.abc import Mapping
from types import ModuleType
from typing import Any

from simdgym.agents.predictor._inputs import Inputs

HIDDEN_SIZE = 64
HIDDEN_LAYERS = 2
#: A cost for each of the trips' parts; a correction of the work; and the error to expect.
OUTPUTS = 7
# The vector loops' costs start from this power of LLVM's estimate, and the rest's stays near 1.
_TRUST_IN_LLVM = 0.7
_FREEDOM_OF_REST = 0.3


def forecast(
    weights: Mapping[str, Any], inputs: Inputs, owners: Any, library: ModuleType
) -> tuple[Any, Any]:
    """By kernel, guess of the trip counts and action: the log speedup, and its expected error.

    `inputs` are standardized, and `owners` has a 1 for each kernel's loops.
    """
    hidden = (inputs.loop @ weights["loop"])[:, None] + inputs.action @ weights["action"]
    prior = _TRUST_IN_LLVM * inputs.cost
    if "code" in weights:
        hidden = hidden + (inputs.cpu @ weights["cpu"])[:, None] + inputs.code @ weights["code"]
        # The first column is 1 where the code is known. Its cycles then replace LLVM's estimate.
        prior = prior * (1 - inputs.code[..., 0]) + (inputs.code @ weights["cycles"])[..., 0]
    for layer in range(HIDDEN_LAYERS + 1):
        hidden = hidden + weights[f"bias{layer}"]
        hidden = hidden * (1 + library.tanh(hidden / 2)) / 2 @ weights[f"layer{layer}"]
    main, epilogue, rest, entry, run, correction, error = library.moveaxis(
        hidden + weights["bias"], -1, 0
    )
    # No action changes what a run of the loop costs around it.
    logs = [main + prior, epilogue + prior, _FREEDOM_OF_REST * rest, entry, run[:, :1] + 0 * run]
    costs = library.exp(library.clip(library.stack(logs, -1), -6, 6))
    times = (inputs.parts * costs[:, None]).sum(-1)
    changes = inputs.changes[:, None]
    times = times[..., :1] + (times - times[..., :1]) * changes
    work = inputs.work[:, None] * library.exp(library.clip(correction[:, :1], -3, 3))
    times = times * work[:, None]
    errors = library.logaddexp(error - 2, 0 * error)[:, None] * changes
    total = library.einsum("kl,lga->kga", owners, times)
    spread = library.einsum("kl,lga->kga", owners, times * errors) / total
    return library.log(total[..., :1] / total), spread
