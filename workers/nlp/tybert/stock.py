"""Reading a ready-made NER model's output layer, whatever its tagging scheme."""

import json
import re
from collections.abc import Sequence

import torch
from torch import nn

from apps.core.entity_types import spelt_as
from workers.nlp.bases import Base
from workers.nlp.hub import CONFIG, model_folder

TAG = re.compile(r"(?:([BIESLU])[-_])?(.+)")


def finds_names(base: str) -> bool:
    """Whether it is a token-classification model that was trained for NER."""
    try:
        config = json.loads((model_folder(base) / CONFIG).read_bytes())
        tags = set(config["id2label"].values())
        return "O" in tags and len(tags) > 1 and config["architectures"][0].endswith("ForTokenClassification")
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return False  # a damaged file is reported when the model is loaded


class StockTags:
    """Gives O, B- and I- scores from a model that tags in IO, IOB1, IOB2, BIOES or BILOU."""

    def __init__(self, base: Base) -> None:
        self.types: list[str] = []
        self.columns: list[list[int]] = [[]]  # the model's outputs behind each of our tags
        for column, tag in sorted(base.model.config.id2label.items()):
            if tag == "O" or not (parts := TAG.fullmatch(tag)):
                self.columns[0].append(column)
                continue
            if parts[2] not in self.types:
                self.types.append(parts[2])
                self.columns += [[], []]
            self.columns[2 * self.types.index(parts[2]) + (1 if parts[1] in ("B", "S", "U") else 2)].append(column)

    def convert(self, scores: torch.Tensor) -> torch.Tensor:
        unused = scores.amin(-1) - 10
        return torch.stack([scores[:, group].amax(-1) if group else unused for group in self.columns], dim=-1)

    @torch.no_grad()
    def copy_rows(self, classifier: nn.Linear, head: nn.Linear, types: Sequence[str]) -> None:
        """Start a new output layer from what the stock one knows of the same types."""
        pairs = [(0, 0)]
        for number, name in enumerate(self.types):
            if (label := spelt_as(types, name)) in types:
                pairs += [(2 * types.index(label) + place, 2 * number + place) for place in (1, 2)]
        for new, old in pairs:
            for column in self.columns[old][:1]:
                head.weight[new], head.bias[new] = classifier.weight[column], classifier.bias[column]
