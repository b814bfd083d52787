"""Detection methods. Each is a package that holds:

- `Architecture` (with `map_stride`), `Decoding`, `SEARCH` and `decode`, which need no torch;
- `targets.make_targets`, `loss.loss` and `network.build`, for training and export.
"""

from importlib import import_module
from types import ModuleType

from pytextdet.errors import InputError

METHODS = ("tktext",)


def method_module(method: str, part: str = "") -> ModuleType:
    """A method's package, or one of its modules."""
    if method not in METHODS:
        raise InputError(f"unknown method {method!r}; this release has {', '.join(METHODS)}")
    return import_module(f"{__name__}.{method}.{part}".rstrip("."))
