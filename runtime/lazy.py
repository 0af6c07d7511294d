"""Lets a package offer names without importing their modules until they are used."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any


def load(package: str, homes: Mapping[str, str], name: str) -> Any:
    """For a package's `__getattr__`. `homes` maps a module to its names, separated by spaces."""
    for home, names in homes.items():
        if name in names.split():
            value = getattr(import_module(f"{package}.{home}"), name)
            setattr(import_module(package), name, value)
            return value
    raise AttributeError(f"module {package!r} has no attribute {name!r}")
