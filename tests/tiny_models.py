"""Tiny seeded BERT models with random weights. They load like real ones, in milliseconds, and know nothing."""

import string
from pathlib import Path

SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
# The address taggers need each of their words as one token. Any other ASCII word is spelt out in letters.
WORDS = "you your hey hi he him his she her they them sir dude buddy honey guys dear please the and is to sam mira"
TAGS = ["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]
WINDOW = 64


def masked_lm(folder):
    from transformers import BertForMaskedLM

    return _save(BertForMaskedLM, folder)


def ner_model(folder):
    from transformers import BertForTokenClassification

    return _save(BertForTokenClassification, folder, id2label=dict(enumerate(TAGS)))


def _save(model_class, folder, **extra):
    import torch
    from transformers import BertConfig, BertTokenizer

    letters = string.ascii_lowercase + string.digits
    tokens = [*SPECIAL, *WORDS.split(), *string.punctuation, *letters, *(f"##{letter}" for letter in letters)]
    tokenizer = BertTokenizer(vocab={token: i for i, token in enumerate(tokens)}, model_max_length=WINDOW)
    config = BertConfig(
        vocab_size=len(tokens),
        hidden_size=16,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=32,
        max_position_embeddings=WINDOW,
        initializer_range=0.5,  # at BERT's usual 0.02 the context barely moves the output
        **extra,
    )
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        model = model_class(config)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return Path(folder)
