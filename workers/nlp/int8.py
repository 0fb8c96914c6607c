"""Linear layers in 8-bit integers, which a CPU multiplies at twice the speed of floats or more.

Torch's dynamic quantisation takes one scale for a whole batch, so a text's answer would depend on the other texts and
could change when nothing else has. Here each token has a scale of its own, and the products are exact.
"""

from collections.abc import Sequence

import torch
from torch import nn

LARGEST_WEIGHT, LARGEST_INPUT = 127, 255
# oneDNN compiles and keeps a kernel for each number of rows.
ROWS_ROUNDED_TO = 16


class Int8Linear:
    """The outputs of `layers`, concatenated. `sample` is typical input, whose mean is taken off every input."""

    @torch.no_grad()
    def __init__(self, layers: Sequence[nn.Linear], sample: torch.Tensor) -> None:
        weight, bias = torch.cat([each.weight for each in layers]), torch.cat([each.bias for each in layers])
        # A few features are always many times larger than the rest, and would use up the 8 bits.
        self.mean = sample.mean(0)
        bias = bias + weight @ self.mean
        # Without VNNI, neighbouring products are added in 16 bits, so two weights together must fit as well.
        pairs = weight[:, :-1:2] + weight[:, 1::2]
        self.steps = torch.maximum(weight.abs().amax(1), pairs.abs().amax(1)).clamp(min=1e-12) / LARGEST_WEIGHT
        whole = (weight / self.steps[:, None]).round_()
        self.weight = torch.ops.onednn.qlinear_prepack(whole.to(torch.int8), None)
        self.sums, self.bias = whole.sum(1) * self.steps, bias
        self.zero_points = torch.zeros(len(weight), dtype=torch.long)

    def __call__(self, states: torch.Tensor) -> torch.Tensor:
        states = states - self.mean
        rows, low = len(states), states.amin(1, keepdim=True)
        step = (states.amax(1, keepdim=True) - low).clamp_(min=1e-12) / LARGEST_INPUT
        # On a grid that holds zero, since most inputs after an activation are close to it.
        zero = (low / step).round_()
        whole = torch.zeros(rows + -rows % ROWS_ROUNDED_TO, states.shape[1], dtype=torch.uint8)
        whole[:rows] = states.div_(step).add_(0.5 - zero).clamp_(0, LARGEST_INPUT)
        products = torch.ops.onednn.qlinear_pointwise(
            whole, 1.0, 0, self.weight, self.steps, self.zero_points, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return products[:rows].addcmul_(zero, self.sums).mul_(step).add_(self.bias)
