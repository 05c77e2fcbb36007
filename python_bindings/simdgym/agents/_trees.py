"""Boosted trees. LightGBM grows them, and NumPy alone reads them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from simdgym.agents._tensor_file import Arrays

_LEAVES = 31


def grow_trees(
    table: NDArray[Any], targets: NDArray[Any], weights: NDArray[Any], count: int, **settings: Any
) -> Arrays:
    """`settings` are LightGBM's, and must have a `seed`."""
    import lightgbm

    usual = {
        **{"objective": "huber", "alpha": 0.3, "learning_rate": 0.06, "boost_from_average": False},
        **{"num_leaves": _LEAVES, "min_data_in_leaf": 40, "feature_pre_filter": False},
        **{"extra_trees": True, "feature_fraction": 0.3, "use_missing": False},
        **{"deterministic": True, "force_col_wise": True, "verbose": -1},
    }
    data = lightgbm.Dataset(table, targets, weight=weights)
    return tree_arrays(lightgbm.train(usual | settings, data, count))


def tree_arrays(booster: Any) -> Arrays:
    """As `sum_of_trees` reads them. The table may have at most 256 columns."""
    trees = booster.dump_model()["tree_info"]
    shape = len(trees), 2 * _LEAVES - 1
    columns, children = np.zeros(shape, np.uint8), np.zeros(shape, np.uint8)
    numbers = np.zeros(shape, np.float32)
    for index, tree in enumerate(trees):
        nodes = [tree["tree_structure"]]
        for place, node in enumerate(nodes):
            numbers[index, place] = node.get("threshold", node.get("leaf_value"))
            if "threshold" in node:
                columns[index, place], children[index, place] = node["split_feature"], len(nodes)
                nodes += node["left_child"], node["right_child"]
    return {"trees.column": columns, "trees.number": numbers, "trees.child": children}


def sum_of_trees(arrays: Arrays, table: NDArray[Any]) -> NDArray[np.float64]:
    """By tree and node, `number` is a threshold for the `column`, or else a leaf's value.

    A row goes on to `child`, or to the node after it if it is above. A leaf's child is 0.
    """
    columns, numbers, children = (arrays[f"trees.{key}"] for key in ("column", "number", "child"))
    rows = table.reshape(-1, table.shape[-1])
    trees = np.arange(len(numbers))
    nodes = np.zeros((len(rows), len(trees)), np.int64)
    for _ in range(numbers.shape[1]):
        if not (child := children[trees, nodes]).any():
            break
        is_above = np.take_along_axis(rows, columns[trees, nodes], 1) > numbers[trees, nodes]
        nodes = np.where(child > 0, child + is_above, nodes)
    return np.asarray(numbers[trees, nodes].sum(1, np.float64).reshape(table.shape[:-1]))
