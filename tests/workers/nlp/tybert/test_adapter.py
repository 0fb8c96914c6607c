import torch

from workers.nlp.tybert.adapter import TypeAdapter
from workers.nlp.tybert.passages import Passage
from workers.nlp.tybert.tags import WordRun

# The paper's "London Bridge is famous", with two tokens for "London".
MUSIC, PLACE, BUILDING = WordRun(0, 1, 0), WordRun(0, 1, 1), WordRun(0, 2, 2)


def added(hints, by_person=False):
    torch.manual_seed(0)
    adapter, states = TypeAdapter(3, 8), torch.randn(1, 7, 8)
    for weight in adapter.parameters():
        torch.nn.init.normal_(weight)
    passage = Passage([(0, 0)] * 4, [[1, 2], [3], [4], [5]], dict.fromkeys(hints, by_person))
    return adapter, states[0], (adapter(states, [passage]) - states)[0]


def test_a_word_attends_over_each_matchs_types_and_then_over_its_matches():
    adapter, states, change = added([MUSIC, PLACE, BUILDING])

    def attend(weights, values):
        return (values @ (states[1] @ weights) / 8).softmax(0) @ values

    matches = torch.stack([attend(adapter.over_types, adapter.tags[[1, 3]]), adapter.tags[5]])
    torch.testing.assert_close(change[1], attend(adapter.over_matches, matches))
    torch.testing.assert_close(change[3], adapter.tags[6])
    assert change.any(1).tolist() == [False, True, True, True, False, False, False]


def test_a_persons_entry_has_an_embedding_of_its_own():
    adapter, _, change = added([BUILDING], by_person=True)
    torch.testing.assert_close(change[[1, 3]], adapter.tags[[5, 6]] + adapter.by_person)
