"""Starts a network from the weights of a trained model, as `--init` asks."""

from torch import nn

from pytextdet.errors import InputError
from pytextdet.methods.backbone import Backbone
from pytextdet.methods.base import OPTIONAL_BLOCKS
from pytextdet.methods.blocks import Pyramid
from pytextdet.methods.model import Model, load_model, locate_checkpoint
from pytextdet.methods.spec import ModelSpec

_PARTS_OF_EVERY_METHOD = (Backbone, Pyramid)


def copy_first_weights(init: str, model: Model) -> None:
    """Copy all that fits. A model of another method gives its backbone and feature pyramid."""
    start = load_model(locate_checkpoint(init))
    if misfit := _misfit(start.spec, model.spec):
        raise InputError(f"{init}: does not fit the recipe: its {misfit}")
    if start.spec.method == model.spec.method:
        _copy_fitting(start, model)
        return
    for kind in _PARTS_OF_EVERY_METHOD:
        for source, target in zip(_parts(start, kind), _parts(model, kind), strict=False):
            _copy_fitting(source, target)
    model.network.open_gates()


def _parts(model: Model, kind: type[nn.Module]) -> list[nn.Module]:
    return [module for module in model.modules() if isinstance(module, kind)]


def _copy_fitting(source: nn.Module, target: nn.Module) -> None:
    """A layer that the source lacks, or has in another shape, keeps its random weights."""
    weights = target.state_dict()
    for name, weight in source.state_dict().items():
        if name in weights and weights[name].shape == weight.shape:
            weights[name].copy_(weight)


def _misfit(start: ModelSpec, wanted: ModelSpec) -> str:
    """How a starting model's network differs, other than by parts that can be added or left out."""
    theirs, ours = _layout(start), _layout(wanted)
    compared = list(theirs) if start.method == wanted.method else ["backbone"]
    differing = [key for key in compared if theirs[key] != ours[key] and key not in OPTIONAL_BLOCKS]
    return "; ".join(f"{key} is {theirs[key]}, not {ours[key]}" for key in differing)


def _layout(spec: ModelSpec) -> dict[str, object]:
    """The architecture without the backbone's tag, which names its weights and not its layers."""
    return vars(spec.architecture) | {"backbone": spec.architecture.backbone.partition(".")[0]}
