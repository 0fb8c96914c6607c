import random

import pytest

from apps.agreement.measures.spans.words import split_texts
from apps.core.words import split_words

PLAIN = "ab1é я.,'  \n\r\t\0\u00a0中あ한\U0001f600\u00ad"
# Marks, joiners, a skin tone, halves of a flag, Hangul parts, signs that attach to what follows, a conjunct.
JOINING = "\u0301\u200d\u200c\ufe0f\U0001f3fd\U0001f1e9\U0001f1ea\u1100\u1161\u0600\u0d4e\u0915\u094d\u0e33\uff9e"


@pytest.mark.parametrize("seed", range(5))
def test_texts_split_together_have_the_words_that_each_has_alone(seed):
    chance = random.Random(seed)
    rare = [*JOINING, *(chr(chance.randrange(0x20000)) for _ in range(100))]
    texts = [
        "".join(chance.choices([*PLAIN, *chance.sample(rare, chance.randrange(4)) * 8], k=chance.randrange(12)))
        for _ in range(1000)
    ]
    alone = list(map(split_words, texts))
    found = split_texts([texts[:300], [], texts[300:]])
    assert found.lengths.tolist() == list(map(len, texts))
    assert found.word_counts.tolist() == list(map(len, alone))
    assert found.words.tolist() == [list(word) for words in alone for word in words]
