"""PixelLink with a text attention model and global enhancement blocks, Secs. 2.1 to 2.3.

At its defaults `Architecture` is the paper's network. The light recipe departs from it in
four ways, each a setting: separable convolutions, a pyramid of features in place of a sum of
logits, windowed pooling in the GEB, and a head that predicts sub-pixels.

A softmax over two classes is the sigmoid of their difference, so each map has one logit.
"""

import torch
from torch import Tensor, nn

from pytextdet.methods.backbone import Backbone
from pytextdet.methods.base import COARSEST_STRIDE
from pytextdet.methods.blocks import ChannelGate, Pyramid, context_blocks, conv, enlarge, mix
from pytextdet.methods.network import LineHead, Logits, Network
from pytextdet.methods.pixellink.settings import NEIGHBOURS, Architecture

_MAPS = 1 + len(NEIGHBOURS)
_OPEN_GATE = 4.0  # a logit that lets 98% through


class TextAttention(nn.Module):
    """Sec. 2.2: X (B, C, H, W) to X' = X * H(g(X)), and text logits P (B, 1, H, W) for Eq. (3)."""

    def __init__(self, channels: int, width: int = 128, separable: bool = False) -> None:
        super().__init__()

        def dilated(inputs: int) -> nn.Sequential:
            if separable:
                depthwise = conv(inputs, inputs, 3, groups=inputs, relu=False, dilation=2)
                return nn.Sequential(depthwise, conv(inputs, width, 1))
            return nn.Sequential(nn.Conv2d(inputs, width, 3, padding=2, dilation=2), nn.ReLU(True))

        self.g = nn.Sequential(*map(dilated, (channels, width, width, width)))
        self.activation = nn.Conv2d(width, channels, 1)
        self.text = nn.Conv2d(width, 1, 1)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        g = self.g(x)
        return x * torch.sigmoid(self.activation(g)), self.text(g)


class GlobalEnhancement(ChannelGate):
    """The GEB of Sec. 2.3: squeeze by Eq. (1), excite and scale. Keeps (B, C, H, W)."""


class LogitSum(nn.Module):
    """PixelLink's fusion: a linear 1x1 convolution on each map, added up from coarse to fine."""

    def __init__(self, inputs: list[int], strides: list[int], outputs: int) -> None:
        super().__init__()
        self.strides = strides
        self.heads = nn.ModuleList(nn.Conv2d(channels, outputs, 1) for channels in inputs)

    def forward(self, features: list[Tensor]) -> Tensor:
        total = self.heads[-1](features[-1])
        for i in reversed(range(len(features) - 1)):
            above = enlarge(total, self.strides[i + 1] // self.strides[i])
            total = self.heads[i](features[i]) + above
        return total


def _fc6_and_fc7(inputs: int, width: int) -> nn.Sequential:
    """VGG's pool5 and dense layers as convolutions that keep height and width."""
    return nn.Sequential(
        nn.MaxPool2d(3, 1, 1),
        nn.Conv2d(inputs, width, 3, padding=6, dilation=6),
        nn.ReLU(True),
        nn.Conv2d(width, width, 1),
        nn.ReLU(True),
    )


def _pyramid_head(inputs: list[int], width: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        Pyramid(inputs, width, concatenate=False, separable=True),
        mix(width, width, separable=True),
        mix(width, width, separable=True),
        nn.Conv2d(width, outputs, 1),
    )


class PixelLink(Network):
    """Normalised images (B, 3, H, W) to the logits of text and of 8 links (B, 9, H / s, W / s).

    s is `architecture.map_stride`; H and W are multiples of 32. The attention model's text logits,
    which only the loss reads, come at the same stride.
    """

    def __init__(self, architecture: Architecture, pretrained: bool = False) -> None:
        super().__init__()
        a = architecture
        self.factor = a.feature_stride // a.map_stride
        self.backbone = Backbone(a.backbone, a.feature_stride, a.backbone_skip, pretrained)
        # The backbone's layers, cut where Figure 1 puts the attention model and each GEB.
        stages = self.backbone.stages()
        strides = [stride for stride in stages if stride >= a.feature_stride]
        self.first_layers = [layer for s in stages if s <= strides[0] for layer in stages[s]]
        self.later_stages = [stages[stride] for stride in strides[1:]]
        channels = self.backbone.channels[: len(strides)]

        self.attention = (
            TextAttention(channels[0], a.attention_width, a.separable) if a.attention else None
        )
        self.enhance = nn.ModuleDict()
        for stride, width in zip(strides[1:], channels[1:], strict=True):
            cell = COARSEST_STRIDE // stride
            self.enhance[str(stride)] = (
                GlobalEnhancement(width, a.reduction, a.pool_window, cell)
                if a.geb
                else nn.Identity()
            )
        self.context = context_blocks(channels[-1], a.context_blocks)
        self.line_head = LineHead(a, self.backbone, channels[0], _MAPS) if a.line_width else None
        self.fc = _fc6_and_fc7(channels[-1], a.fc_width) if a.fc_width else None
        if a.fc_width:
            strides, channels = [*strides, strides[-1]], [*channels, a.fc_width]
        outputs = _MAPS * self.factor**2
        self.fuse = (
            _pyramid_head(channels, a.pyramid_width, outputs)
            if a.pyramid_width
            else LogitSum(channels, strides, outputs)
        )
        self.upsample = nn.PixelShuffle(self.factor) if self.factor > 1 else nn.Identity()

        if a.xavier:
            kept = set(self.backbone.modules()) if pretrained else set()
            for layer in self.modules():
                if isinstance(layer, nn.Conv2d) and layer not in kept:
                    nn.init.xavier_uniform_(layer.weight)
                    if layer.bias is not None:
                        nn.init.zeros_(layer.bias)

    def open_gates(self) -> None:
        attention = [m.activation for m in self.modules() if isinstance(m, TextAttention)]
        enhancements = [m.mlp[-1] for m in self.modules() if isinstance(m, GlobalEnhancement)]
        for gate in (*attention, *enhancements):
            nn.init.zeros_(gate.get_parameter("weight"))
            nn.init.constant_(gate.get_parameter("bias"), _OPEN_GATE)

    def forward(self, images: Tensor) -> Logits:
        x, guide = _run(self.first_layers, images), None
        if self.attention is not None:
            x, guide = self.attention(x)
            guide = enlarge(guide, self.factor)
        features = [x]
        for stage, enhance in zip(self.later_stages, self.enhance.values(), strict=True):
            features.append(enhance(_run(stage, features[-1])))
        features[-1] = self.context(features[-1])
        if self.fc is not None:
            features.append(self.fc(features[-1]))
        lines = direction = None
        if self.line_head is not None:
            features[0], lines, direction = self.line_head(features[0], features)
        return Logits(self.upsample(self.fuse(features)), lines, direction, guide)


def _run(layers: list[nn.Module], x: Tensor) -> Tensor:
    for layer in layers:
        x = layer(x)
    return x
