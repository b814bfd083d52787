"""The parts that every method's network shares: its output type, and the head for lines."""

from typing import NamedTuple

from torch import Tensor, nn

from pytextdet.methods.backbone import Backbone
from pytextdet.methods.base import BaseArchitecture
from pytextdet.methods.blocks import context_blocks, conv, enlarge, mix

_COARSE_STRIDE = 16
_FIRST_GAIN = 0.1  # of an added branch, so that it barely disturbs maps that are trained


class Logits(NamedTuple):
    """A network's outputs before any sigmoid. Each is (B, C, h, w), or None if it has none."""

    words: Tensor
    lines: Tensor | None = None  # with the same channels as `words`
    direction: Tensor | None = None  # x and y of the glyphs' "up", and a logit of right-to-left
    attention: Tensor | None = None  # the text logit of guided attention, which only a loss reads


class Network(nn.Module):
    """Normalised images (B, 3, H, W) to `Logits`. H and W are multiples of 32."""

    backbone: Backbone

    def open_gates(self) -> None:
        """Make any blocks between the backbone's layers pass its features on almost unchanged.

        A trained backbone needs this, because random gates would spoil its features.
        """


class LineHead(nn.Module):
    """Predicts the line maps and the direction map. Neither paper has it.

    Whether a gap ends a line, and which way is up, depend on more context than a word's outline
    does. That context is gathered at stride 16, where it costs a quarter as much, and is added to
    the finest features, so that the word maps gain from it too. Telling up from down takes the
    shapes of whole glyphs, so the direction also has coarse layers of its own.
    """

    def __init__(
        self, architecture: BaseArchitecture, backbone: Backbone, channels: int, maps: int
    ) -> None:
        super().__init__()
        width = architecture.line_width
        self.coarse_index = backbone.strides.index(_COARSE_STRIDE)
        self.coarse_factor = _COARSE_STRIDE // architecture.feature_stride
        self.context = nn.Sequential(
            mix(backbone.channels[self.coarse_index], 2 * width, separable=True),
            mix(2 * width, 2 * width, separable=True),
            conv(2 * width, channels, 1, relu=False),
        )
        self.merge = mix(channels, channels, separable=True)
        nn.init.constant_(self.merge.get_parameter("1.1.weight"), _FIRST_GAIN)
        self.hidden = conv(channels, width, 1)
        factor = architecture.feature_stride // architecture.map_stride
        self.lines = nn.Conv2d(width, maps * factor**2, 1)
        self.upsample = nn.PixelShuffle(factor)
        self.direction = nn.Conv2d(width, 3, 1)
        self.glyph_features = slice(self.coarse_index - 1, self.coarse_index + 2)
        self.glyphs = _GlyphShapes(backbone.channels[self.glyph_features], 2 * width)

    def forward(self, fine: Tensor, features: list[Tensor]) -> tuple[Tensor, Tensor, Tensor]:
        """The `fine` features with context added, the line logits and the direction.

        `features` are the backbone's, finest first.
        """
        context = self.context(features[self.coarse_index])
        fine = fine + self.merge(fine + enlarge(context, self.coarse_factor, "nearest"))
        hidden = self.hidden(fine)
        glyphs = enlarge(self.glyphs(*features[self.glyph_features]), self.coarse_factor, "nearest")
        return fine, self.upsample(self.lines(hidden)), self.direction(hidden) + glyphs


class _GlyphShapes(nn.Module):
    """The backbone's features at strides 8, 16 and 32 to a term of the direction, at stride 16."""

    def __init__(self, inputs: list[int], width: int) -> None:
        super().__init__()
        self.fine = conv(inputs[0], width, 3, stride=2)
        nn.init.constant_(self.fine.get_parameter("1.weight"), _FIRST_GAIN)
        self.coarse = conv(inputs[1], width, 1)
        self.coarsest = nn.Sequential(conv(inputs[2], width, 1), context_blocks(width, 1))
        self.merge = mix(width, width, separable=True)
        self.direction = nn.Conv2d(width, 3, 1)
        nn.init.normal_(self.direction.weight, std=0.01)

    def forward(self, fine: Tensor, coarse: Tensor, coarsest: Tensor) -> Tensor:
        enlarged = enlarge(self.coarsest(coarsest), 2, "nearest")
        return self.direction(self.merge(self.fine(fine) + self.coarse(coarse) + enlarged))
