from dataclasses import replace

import pytest
import torch

from workers.nlp.tybert import tagger
from workers.nlp.tybert.passages import read_passages
from workers.nlp.tybert.tags import WordRun


@pytest.fixture
def network(frozen):
    return tagger.load(frozen[0]).network


@pytest.fixture
def passages(network):
    return read_passages(network.base, ["hey bcdf and you", "the dude is to gh jk and them"], network.window)


def test_tagging_reads_hints_as_training_does(network, passages):
    hinted = [replace(passage, hints={WordRun(1, 2, 0): True, WordRun(1, 3, 1): False}) for passage in passages]
    with torch.no_grad():
        expected = network(hinted).scores.cpu()
    torch.testing.assert_close(
        torch.cat([each.scores for each in network.predict(hinted)]), expected, atol=1e-3, rtol=0
    )


def test_an_edit_reaches_its_own_words_and_no_other(network, passages):
    edited = [
        replace(passages[0], edits={WordRun(1, 2, 0): True}),
        replace(passages[1], edits={WordRun(4, 6, 1): True}),
    ]
    pairs = zip(network.predict(passages), network.predict(edited), strict=True)
    shifted = [((one.states - other.states).abs().amax(1) > 1e-4).nonzero().flatten().tolist() for one, other in pairs]
    assert shifted == [[1], [4, 5]]
