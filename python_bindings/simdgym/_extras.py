"""Packages that the base install leaves out."""

import importlib
from types import ModuleType


def missing_extra(error: ModuleNotFoundError, extra: str) -> str:
    return f"this needs {error.name}, which comes with simdgym's extra [{extra}]"


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(missing_extra(error, extra), name=error.name) from None
