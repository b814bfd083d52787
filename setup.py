"""Builds pytextdet._core. Everything else is declared in pyproject.toml."""

from glob import glob

from pybind11.setup_helpers import Pybind11Extension
from setuptools import setup

setup(
    ext_modules=[
        Pybind11Extension(
            "pytextdet._core", ["csrc/bindings.cpp"], depends=sorted(glob("csrc/*.h")), cxx_std=17
        )
    ]
)
