"""Asking an entailment model about the author's stance."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
import transformers

from workers.nlp.contract import Progress
from workers.nlp.hub import model_folder

HYPOTHESES = ("The author defends a group of people.", "The author attacks a group of people.")


@dataclass(frozen=True)
class Reader:
    name: str

    def defends(self, texts: Sequence[str], progress: Progress | None = None) -> np.ndarray:
        folder = model_folder(self.name)
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        model = transformers.AutoModelForSequenceClassification.from_pretrained(folder)
        found = []
        with torch.inference_mode():
            for text in texts:
                inputs = tokenizer([text] * 2, list(HYPOTHESES), truncation=True, padding=True, return_tensors="pt")
                found.append(float(model(**inputs).logits[:, model.config.label2id["entailment"]].softmax(0)[0]))
        return np.array(found)


load_reader = Reader
