"""Recipes: every setting of a training run, saved with it."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, is_dataclass, replace
from difflib import get_close_matches
from typing import Any

from pytextdet.errors import InputError
from pytextdet.methods.spec import ModelSpec, Preprocessing
from pytextdet.methods.tktext.settings import Architecture, Decoding, Objective
from pytextdet.settings import require, require_fraction, require_positive, updated


@dataclass(frozen=True)
class Recipe:
    """Defaults from TK-Text, Sec. 4.3, and from PSENet where the paper defers to it."""

    method: str = "tktext"
    architecture: Architecture = field(default_factory=Architecture)
    objective: Objective = field(default_factory=Objective)
    decoding: Decoding = field(default_factory=Decoding)
    preprocessing: Preprocessing = field(default_factory=Preprocessing)
    pretrained: bool = True  # start the backbone from its ImageNet weights
    frozen: tuple[str, ...] = ()  # modules of the backbone that keep their pretrained weights
    seed: int = 0

    batch_size: int = 16
    crop_size: int = 640
    mosaics: float = 0  # the share of crops that are a mosaic of patches
    patch_size: int = 128  # about this large
    scale_range: tuple[float, float] = (0.5, 3.0)
    max_stretch: float = 1.0  # of width against height
    max_rotation: float = 10  # degrees
    shear: float = 0  # the spread of a vertical shear, which signs have when seen from the side
    text_patches: float = 0.625  # the share of patches that aim at a word
    colour_jitter: float = 0  # strength of the changes of colour, and of blur
    data_weights: tuple[float, ...] = ()  # one for each data set; by default, its image count
    words_only: bool = False  # a label with a space in its text is don't-care, not one word
    cache_mb: int = 3000  # decoded images kept in memory

    optimizer: str = "sgd"  # sgd, adamw, or muon (with AdamW for all but dense convolutions)
    learning_rate: float = 1e-3
    weight_decay: float = 5e-4
    steps: int = 25_000  # unless --steps or --minutes is given
    average: float = 0  # decay of the weights' moving average; 0 is off

    val_images: int = 100  # held out of each data set, but at most a fifth of it
    val_sets: int = 0  # validate on only the first so many data sets; 0 for all
    validations: int = 5  # spread evenly over the run

    def __post_init__(self) -> None:
        require_positive(self, "batch_size", "learning_rate", "steps", "validations")
        whole = self.crop_size >= 64 and self.crop_size % 32 == 0
        require(self, "crop_size", whole, "a multiple of 32, from 64 up")
        require(self, "patch_size", self.patch_size >= 32, "at least 32")
        require(self, "scale_range", 0 < self.scale_range[0] <= self.scale_range[1], "low, high")
        require(self, "max_stretch", self.max_stretch >= 1, "at least 1")
        require(self, "optimizer", self.optimizer in ("sgd", "adamw", "muon"), "sgd, adamw or muon")
        require(self, "data_weights", all(w > 0 for w in self.data_weights), "above 0")
        require_fraction(self, "mosaics", "text_patches", "colour_jitter", "average")
        for key in (
            "seed",
            "val_images",
            "val_sets",
            "weight_decay",
            "max_rotation",
            "shear",
            "cache_mb",
        ):
            require(self, key, getattr(self, key) >= 0, "at least 0")

    @property
    def spec(self) -> ModelSpec:
        return ModelSpec(self.method, self.architecture, self.decoding, self.preprocessing)

    def to_dict(self) -> dict[str, Any]:
        """Every setting by its `--set` key."""
        flat: dict[str, Any] = {}
        for key, value in asdict(self).items():
            flat |= value if isinstance(value, dict) else {key: value}
        return flat

    def with_values(self, values: dict[str, Any]) -> "Recipe":
        """A copy with settings changed by their `--set` keys."""
        known = self.to_dict()
        if unknown := [key for key in values if key not in known]:
            close = get_close_matches(unknown[0], known, 1)
            hint = f"did you mean {close[0]}?" if close else f"there are: {', '.join(known)}"
            raise InputError(f"unknown recipe key {unknown[0]!r}; {hint}")
        own = {key: value for key, value in values.items() if key in vars(self)}
        groups = {
            name: updated(group, {k: v for k, v in values.items() if k in vars(group)})
            for name, group in vars(self).items()
            if is_dataclass(group)
        }
        return updated(replace(self, **groups), own)  # type: ignore[arg-type]


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """`KEY=VALUE` pairs. A value is JSON (8, 1e-3, true, [0.5, 2]) or else plain text."""
    values = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise InputError(f"--set {assignment}: write it as KEY=VALUE")
        try:
            values[key] = json.loads(text.lower() if text.lower() in ("true", "false") else text)
        except ValueError:
            values[key] = text
    return values


TK_LITE = Recipe(
    architecture=Architecture(
        backbone="mobilenetv4_conv_small.e2400_r224_in1k",
        backbone_skip=("blocks.3.3", "blocks.3.4", "blocks.3.5", "blocks.4"),
        feature_stride=8,
        map_stride=2,
        pyramid_width=64,
        head_width=32,
        concatenate=False,
        separable=True,
        subpixel=True,
        reduction=4,
        pool_window=5,
    ),
    objective=Objective(
        kernel_ratio=0.5,
        text_share=0.5,
        cross_entropy=1,
        kernel_everywhere=True,
        balance_area=1600,
        gap_weight=3,
    ),
    decoding=Decoding(kernel_threshold=0.4, kernel_score=True, min_area=24, min_side=4),
    preprocessing=Preprocessing(min_pixels=400_000, levels=3),
    frozen=("conv_stem", "bn1"),
    batch_size=12,
    crop_size=256,
    mosaics=0.8,
    scale_range=(0.6, 1.6),
    max_stretch=1.3,
    shear=0.15,
    text_patches=0.75,
    colour_jitter=0.5,
    optimizer="muon",
    learning_rate=4e-3,
    weight_decay=0.05,
    steps=30_000,
    average=0.998,
)

# With no recipe named; the starting model supplies the architecture and the thresholds.
FINE_TUNING = replace(TK_LITE, learning_rate=5e-4, steps=1000)

RECIPES = {"tk-text": Recipe(), "tk-lite": TK_LITE}
