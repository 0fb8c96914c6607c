import random
from collections import Counter

import numpy as np
import pytest

from apps.agreement.confusion import _cells, _counted
from apps.agreement.measures.patterns import find_patterns


@pytest.mark.parametrize("places", [[None], [(0, 1), (0, 2), (3, 4)]], ids=["labels", "spans"])
@pytest.mark.parametrize("seed", range(10))
def test_the_matrix_counts_the_cells_that_each_item_is_found_under(seed, places):
    chance = random.Random(seed)
    answers = [{(chance.choice("abcd"), chance.choice(places)) for _ in range(chance.randrange(5))} for _ in range(6)]
    items = [chance.choices(range(6), k=chance.randint(2, 4)) for _ in range(40)]
    patterns, _ = find_patterns(np.repeat(np.arange(40), list(map(len, items))), np.concatenate(items))
    expected = Counter(cell for item in items for cell in _cells([answers[at] for at in item]))
    assert _counted(patterns, answers) == expected
