"""The loss of TK-Text, Sec. 3.2: dice on both maps, with hard negatives mined for text."""

import torch
from torch import Tensor
from torch.nn import functional as F

from pytextdet.methods.tktext.settings import Objective


def dice_loss(logits: Tensor, target: Tensor, weight: Tensor) -> Tensor:
    """Eqs. (5) and (7) with pixel weights, over the whole batch.

    The 1 on both sides of the fraction makes a false alarm cost something where there is no text.
    """
    predicted = logits.sigmoid()
    overlap = (weight * predicted * target).sum()
    return 1 - (2 * overlap + 1) / ((weight * (predicted**2 + target**2)).sum() + 1)


@torch.no_grad()
def mine_hard_negatives(logits: Tensor, target: Tensor, weight: Tensor, ratio: float) -> Tensor:
    """OHEM: a mask of the S positives and the ratio x S negatives that score highest.

    With no positives, it keeps every pixel.
    """
    cared = weight > 0
    negatives = logits[cared & (target == 0)]
    count = int(ratio * (cared & (target > 0)).sum())
    if not 0 < count < len(negatives):
        return cared
    easiest_kept = negatives.kthvalue(len(negatives) - count + 1).values
    return cared & ((target > 0) | (logits >= easiest_kept))


def loss(logits: Tensor, targets: Tensor, objective: Objective) -> Tensor:
    """Eq. (4), for logits (B, 2, H, W) and `make_targets`' maps (B, 4, H, W)."""
    text, kernel, text_weight, kernel_weight = targets.unbind(1)
    hard = mine_hard_negatives(logits[:, 0], text, text_weight, objective.ohem_ratio)

    def term(logits: Tensor, target: Tensor, weight: Tensor) -> Tensor:
        entropy = F.binary_cross_entropy_with_logits(logits, target, weight, reduction="sum")
        entropy = entropy / weight.sum().clamp(min=1)
        return dice_loss(logits, target, weight) + objective.cross_entropy * entropy

    text_loss = term(logits[:, 0], text, text_weight * hard)
    kernel_loss = term(logits[:, 1], kernel, kernel_weight * (hard | (text_weight == 0)))
    return objective.text_share * text_loss + (1 - objective.text_share) * kernel_loss
