"""The text-context-aware network of TK-Text (Song, Wu, Wang and Lu, MMM 2020), Sec. 3.1.

At its defaults `Architecture` is the paper's network. The light recipe departs from it in
four ways, each a setting: separable convolutions, a summed pyramid, windowed pooling in the
attention block, and heads that predict sub-pixels instead of being interpolated.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from pytextdet.methods.backbone import COARSEST_STRIDE, Backbone
from pytextdet.methods.tktext.settings import Architecture


def conv(inputs: int, outputs: int, size: int, groups: int = 1, relu: bool = True) -> nn.Sequential:
    """Convolution, batch norm and ReLU. Keeps height and width."""
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, padding=size // 2, groups=groups, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True) if relu else nn.Identity(),
    )


def mix(inputs: int, outputs: int, separable: bool) -> nn.Sequential:
    """The paper's 3x3 convolution, or a 5x5 depthwise one followed by a 1x1."""
    if not separable:
        return conv(inputs, outputs, 3)
    return nn.Sequential(
        conv(inputs, inputs, 5, groups=inputs, relu=False), conv(inputs, outputs, 1)
    )


def enlarge(features: Tensor, factor: int, mode: str = "bilinear") -> Tensor:
    return F.interpolate(features, scale_factor=factor, mode=mode) if factor > 1 else features


class ChannelAttention(nn.Module):
    """M^c(f) * f in Eqs. (1) and (3). Keeps (B, C, H, W).

    With `window` = 0 it pools over the whole map, as in the paper. Otherwise it pools over
    `window` x `window` cells of `cell` pixels around each cell, so that a pixel's result is
    the same in a training crop, a tile and a whole image. H and W must be multiples of `cell`.
    """

    def __init__(self, channels: int, reduction: int = 16, window: int = 0, cell: int = 8) -> None:
        super().__init__()
        self.window, self.cell = window, cell
        hidden = max(channels // reduction, 1)
        self.mlp = nn.Sequential(
            nn.Conv2d(channels, hidden, 1), nn.ReLU(), nn.Conv2d(hidden, channels, 1)
        )

    def forward(self, f: Tensor) -> Tensor:
        if self.window:
            reach = self.window // 2
            mean = F.avg_pool2d(f, self.cell)
            mean = F.avg_pool2d(mean, self.window, 1, reach, count_include_pad=False)
            peak = F.max_pool2d(F.max_pool2d(f, self.cell), self.window, 1, reach)
        else:
            mean, peak = f.mean((2, 3), keepdim=True), f.amax((2, 3), keepdim=True)
        gate = torch.sigmoid(self.mlp(mean) + self.mlp(peak))
        return f * (enlarge(gate, self.cell, "nearest") if self.window else gate)


class SpatialAttention(nn.Module):
    """M^s(f) * f in Eq. (1). Keeps (B, C, H, W)."""

    def __init__(self) -> None:
        super().__init__()
        self.conv = nn.Conv2d(2, 1, 3, padding=1)

    def forward(self, f: Tensor) -> Tensor:
        pooled = torch.cat([f.mean(1, keepdim=True), f.amax(1, keepdim=True)], 1)
        return f * torch.sigmoid(self.conv(pooled))


class TextKernelAttention(nn.Module):
    """TKAB, Eqs. (1) to (3): f_t, f_k (B, C, H, W) to f_t'' (B, 2C, H, W), f_k'' (B, C, H, W)."""

    def __init__(
        self,
        channels: int,
        reduction: int = 16,
        window: int = 0,
        cell: int = 8,
        separable: bool = False,
    ) -> None:
        super().__init__()
        self.refine_kernel = nn.Sequential(
            ChannelAttention(channels, reduction, window, cell), SpatialAttention()
        )
        self.merge = mix(2 * channels, 2 * channels, separable)
        self.refine_text = ChannelAttention(2 * channels, reduction, window, cell)

    def forward(self, f_t: Tensor, f_k: Tensor) -> tuple[Tensor, Tensor]:
        f_k = self.refine_kernel(f_k)
        return self.refine_text(self.merge(torch.cat([f_t, f_k], 1))), f_k


class Pyramid(nn.Module):
    """A top-down FPN. Takes maps from fine to coarse and gives F at the finest one's size.

    With `concatenate`, F joins every level, as in the paper. Without, F is the finest level,
    and each level is smoothed before it is passed down, so that none is wasted.
    """

    def __init__(self, inputs: list[int], width: int, concatenate: bool, separable: bool) -> None:
        super().__init__()
        self.concatenate = concatenate
        self.channels = width * len(inputs) if concatenate else width
        self.lateral = nn.ModuleList(conv(c, width, 1, relu=concatenate) for c in inputs)
        self.smooth = nn.ModuleList(mix(width, width, separable) for _ in inputs[:-1])

    def forward(self, features: list[Tensor]) -> Tensor:
        levels = [self.lateral[-1](features[-1])]
        for i in reversed(range(len(self.smooth))):
            above = enlarge(levels[0], 2, "bilinear" if self.concatenate else "nearest")
            levels.insert(0, self.smooth[i](self.lateral[i](features[i]) + above))
        if not self.concatenate:
            return levels[0]
        return torch.cat([enlarge(level, 2**i) for i, level in enumerate(levels)], 1)


class TKText(nn.Module):
    """Normalised images (B, 3, H, W) to text and kernel logits (B, 2, H / s, W / s).

    s is `architecture.map_stride`; H and W are multiples of 32.
    """

    def __init__(self, architecture: Architecture, pretrained: bool = False) -> None:
        super().__init__()
        a = architecture
        self.backbone = Backbone(a.backbone, a.feature_stride, a.backbone_skip, pretrained)
        self.pyramid = Pyramid(self.backbone.channels, a.pyramid_width, a.concatenate, a.separable)
        # One convolution gives f_t and f_k side by side; it equals the paper's two.
        self.reduce = mix(self.pyramid.channels, 2 * a.head_width, a.separable)
        cell = COARSEST_STRIDE // a.feature_stride
        self.attention = (
            TextKernelAttention(a.head_width, a.reduction, a.pool_window, cell, a.separable)
            if a.tkab
            else None
        )
        factor = a.feature_stride // a.map_stride
        outputs = factor**2 if a.subpixel else 1
        self.text_head = nn.Conv2d(a.head_width * (2 if a.tkab else 1), outputs, 1)
        self.kernel_head = nn.Conv2d(a.head_width, outputs, 1)
        self.upsample = (
            nn.PixelShuffle(factor)
            if a.subpixel
            else nn.Upsample(scale_factor=factor, mode="bilinear")
        )
        for head in (self.text_head, self.kernel_head):
            nn.init.constant_(head.bias, -2.0)  # type: ignore[arg-type]  # text is rare

    def forward(self, images: Tensor) -> Tensor:
        f_t, f_k = self.reduce(self.pyramid(self.backbone(images))).chunk(2, 1)
        if self.attention is not None:
            f_t, f_k = self.attention(f_t, f_k)
        return self.upsample(torch.cat([self.text_head(f_t), self.kernel_head(f_k)], 1))


build = TKText
