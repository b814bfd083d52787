import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings
from pytextdet.cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_root():
    """The folder of benchmark data, which is not part of the project."""
    root = os.environ.get("TEXTDET_DATA")
    if not root or not Path(root).is_dir():
        pytest.skip("TEXTDET_DATA does not name a folder of benchmark data")
    return Path(root).resolve()


@pytest.fixture(scope="session")
def textdet():
    """Run the command in this process. The result has exit_code, stdout and stderr."""

    def run(*args):
        return CliRunner().invoke(main, [str(arg) for arg in args], catch_exceptions=False)

    return run


@pytest.fixture(scope="session")
def examples():
    """The project's example images, with their labels."""
    return Path(__file__).parent.parent / "examples"
