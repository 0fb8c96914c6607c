import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from workers.nlp.address.slots import Slot, masked_row, read_slots
from workers.nlp.bases import Head, load_base
from workers.nlp.contract import Example, ModelError

PIECES = ["the", "qz", " ", "\n", ",", "😀", "e\u0301", "[MASK]", "[SEP]", "\ud800", "\0"]
context = st.lists(st.sampled_from(PIECES), max_size=80).map("".join)


@pytest.fixture(scope="module")
def base(tiny_masked_lm):
    return load_base(tiny_masked_lm, Head.MASKED_LM)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(context, st.text(min_size=1), context)
def test_a_row_fits_the_window_with_one_mask_between_the_mentions_neighbours(base, before, name, after):
    before, name, after = f"{before} hey ", f"M{name}a", f" please {after}"
    slot = Slot.of(Example(before + name + after, (len(before), len(before + name))))
    row, position = masked_row(base, slot, base.window)
    tokens = base.tokenizer.convert_ids_to_tokens(row)
    assert tokens[position - 1 : position + 2] == ["hey", "[MASK]", "please"]
    assert (tokens.count("[MASK]"), tokens.count("[SEP]")) == (1, 1)
    assert len(row) <= base.window + 2


def test_spaces_at_a_mentions_edges_are_left_in_the_text():
    assert Slot.of(Example("hi Mira there", (2, 8))) == Slot("hi ", " there")


@pytest.mark.parametrize("mention", [None, (2, 2), (-1, 2), (0, 5)])
def test_an_item_without_a_mention_in_its_text_is_refused(mention):
    with pytest.raises(ModelError, match="has no name marked"):
        Slot.of(Example("Mira", mention))


def test_the_head_runs_on_the_mask_alone_and_agrees_with_the_whole_model(base):
    slots = [Slot("hi ", ""), Slot("the dude and ", " is to you"), Slot("", ", please")]
    shapes = []
    with base.model.cls.register_forward_pre_hook(lambda module, inputs: shapes.append(inputs[0].shape)):
        readings = read_slots(base, slots, ["you", "he"], layers=[1, 2])
    assert shapes == [(3, 1, 16)]

    words = base.tokenizer.convert_tokens_to_ids(["you", "he"])
    for slot, output in zip(slots, readings, strict=True):
        inputs = base.tokenizer(f"{slot.before}[MASK]{slot.after}", return_tensors="pt").to(base.device)
        position = inputs["input_ids"][0].tolist().index(base.tokenizer.mask_token_id)
        with torch.no_grad():
            whole = base.model(**inputs, output_hidden_states=True)
        np.testing.assert_allclose(output.words, whole.logits[0, position, words].cpu(), atol=1e-3)
        np.testing.assert_allclose(output.states, torch.cat(whole.hidden_states[1:])[:, position].cpu(), atol=1e-3)


def test_a_word_that_the_model_lacks_is_named(base):
    with pytest.raises(ModelError, match='does not have "thou"'):
        read_slots(base, [], ["you", "thou"])
