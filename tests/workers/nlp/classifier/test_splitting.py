from workers.nlp.classifier.splitting import split

TEXTS = [f"text {n}" for n in range(200)]


def test_the_split_is_80_10_10_with_a_small_class_in_every_part():
    parts = split(TEXTS, [[int(n < 10)] for n in range(200)], [None] * 200)
    assert [(len(part), sum(n < 10 for n in part)) for part in parts[:3]] == [(160, 8), (20, 1), (20, 1)]


def test_the_order_of_the_finals_does_not_matter():
    forward, backward = (split(texts, [[0]] * 200, [None] * 200) for texts in (TEXTS, TEXTS[::-1]))
    assert set(forward.test) == {199 - n for n in backward.test}


def test_neither_a_text_nor_a_group_straddles_the_split():
    texts = [*TEXTS, *(f" {text.upper()}" for text in TEXTS)]
    groups = [*(f"g{n // 2}" for n in range(200)), *[None] * 200]
    parts = split(texts, [[n % 3] for n in range(400)], groups)
    seen = [{n % 200 // 2 for n in part} for part in parts[:3]]
    assert all(seen) and sum(map(len, seen)) == 100


def test_a_handful_of_development_finals_is_learned_from_instead():
    assert list(map(len, split(TEXTS[:40], [[0]] * 40, [None] * 40)[:3])) == [36, 0, 4]
