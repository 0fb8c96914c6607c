"""Tiny seeded models with random weights. They load like real ones, in milliseconds, and know nothing."""

import string
from pathlib import Path

SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
# The address taggers need each of their words as one token. Any other ASCII word is spelt out in letters.
WORDS = "you your hey hi he him his she her they them sir dude buddy honey guys dear please the and is to sam mira"
TAGS = ["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]
WINDOW = 64
CHAT_TEMPLATE = "{% for m in messages %}<|start|>{{ m.role }}: {{ m.content }}@@end@@{% endfor %}<|start|>assistant: "


def masked_lm(folder):
    from transformers import BertForMaskedLM

    return _save(BertForMaskedLM, folder)


def ner_model(folder):
    from transformers import BertForTokenClassification

    return _save(BertForTokenClassification, folder, id2label=dict(enumerate(TAGS)))


def encoder(folder):
    """No output layer, and weights small enough to be trained."""
    from transformers import BertModel

    return _save(BertModel, folder, width=32, spread=0.05)


def other_family(folder, family, *, finds_names=False):
    """An encoder or NER model of a family such as "distilbert". RoBERTa gets its own kind of tokenizer."""
    import torch
    import transformers
    from tokenizers.pre_tokenizers import ByteLevel

    if family == "roberta":
        tokens = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", *sorted(ByteLevel.alphabet())]
        transformers.RobertaTokenizer(vocab={t: i for i, t in enumerate(tokens)}, merges=[]).save_pretrained(folder)
    else:
        masked_lm(folder)
    feed_forward = {"hidden_dim" if family == "distilbert" else "intermediate_size": 32}
    config = transformers.AutoConfig.for_model(
        family,
        vocab_size=300,
        hidden_size=16,
        num_hidden_layers=2,
        num_attention_heads=2,
        max_position_embeddings=WINDOW,
        initializer_range=0.5,
        id2label=dict(enumerate(TAGS)),
        **feed_forward,
    )
    loader = transformers.AutoModelForTokenClassification if finds_names else transformers.AutoModel
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        loader.from_config(config).save_pretrained(folder)
    return Path(folder)


def stance_model(folder):
    """A DeBERTa-v3."""
    import torch
    import transformers

    masked_lm(folder)
    config = transformers.DebertaV2Config(
        vocab_size=300,
        hidden_size=16,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=32,
        initializer_range=0.5,
        relative_attention=True,
        position_buckets=256,
        norm_rel_ebd="layer_norm",
        share_att_key=True,
        pos_att_type=["p2c", "c2p"],
        position_biased_input=False,
    )
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        transformers.DebertaV2Model(config).save_pretrained(folder)
    return Path(folder)


def chat_model(folder, template=CHAT_TEMPLATE, window=4096):
    """A Llama that reads bytes."""
    import torch
    import transformers
    from tokenizers.pre_tokenizers import ByteLevel

    vocabulary = {token: i for i, token in enumerate(["<|endoftext|>", *sorted(ByteLevel.alphabet())])}
    tokenizer = transformers.GPT2Tokenizer(vocab=vocabulary, merges=[], extra_special_tokens=["<|start|>", "@@end@@"])
    tokenizer.chat_template = template
    tokenizer.save_pretrained(folder)
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.LlamaConfig(
        vocab_size=len(tokenizer), max_position_embeddings=window, initializer_range=0.5, **sizes
    )
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        transformers.LlamaForCausalLM(config).save_pretrained(folder)
    return Path(folder)


def _save(model_class, folder, width=16, spread=0.5, **extra):
    import torch
    from transformers import BertConfig, BertTokenizer

    letters = string.ascii_lowercase + string.digits
    tokens = [*SPECIAL, *WORDS.split(), *string.punctuation, *letters, *(f"##{letter}" for letter in letters)]
    tokenizer = BertTokenizer(vocab={token: i for i, token in enumerate(tokens)}, model_max_length=WINDOW)
    config = BertConfig(
        vocab_size=len(tokens),
        hidden_size=width,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=32,
        max_position_embeddings=WINDOW,
        initializer_range=spread,  # at BERT's usual 0.02 the context barely moves the output
        **extra,
    )
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        model = model_class(config)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return Path(folder)
