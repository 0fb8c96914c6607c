import random
from collections import Counter

from apps.core.words import split_words
from workers.nlp.tybert.passages import Passage
from workers.nlp.tybert.recipes import HeldOutRecipe, TaggedText, harvest, noisy_gazetteer
from workers.nlp.tybert.tags import WordRun

TYPES = ["LOC", "ORG"]


def tagged(text, *spans):
    places = split_words(text)
    return TaggedText(text, Passage(places, [[0]] * len(places)), spans)


def test_noise_comes_at_its_rate_by_each_of_the_three_strategies():
    corpus = [tagged(f"name{n} word{n}", WordRun(0, 1, 0)) for n in range(3_000)]
    clean = harvest(corpus, TYPES)
    assert noisy_gazetteer(corpus, TYPES, 0, random.Random(0)) == clean
    noisy = noisy_gazetteer(corpus, TYPES, 0.3, random.Random(0))
    added = Counter(line.key[:4] for line in noisy - clean)
    spurious, mistyped, skipped = added["word"], added["name"], len(clean - noisy)
    assert all(250 < count < 350 for count in (spurious, mistyped, skipped))


def test_a_text_sees_a_harvested_entry_only_if_another_text_gave_it():
    rome, oslo = WordRun(0, 1, 0), WordRun(2, 3, 0)
    corpus = [tagged("Rome and Oslo", rome, oslo)] * 2 + [tagged("Rome fell", rome)]
    recipe = HeldOutRecipe(corpus, TYPES, 0, random.Random(0))
    hints = {hint for _ in range(50) for hint in recipe.draw()[0].hints.items()}
    assert hints == {(rome, False), (rome, True), (oslo, True)}


def test_corrections_are_of_every_kind_and_are_a_persons_hints():
    name = WordRun(1, 3, 0)
    recipe = HeldOutRecipe([tagged("see New York soon", name)], TYPES, 1, random.Random(0))
    all_drawn = [recipe.draw()[0] for _ in range(100)]
    invented = {span for drawn in all_drawn for span in drawn.invented}
    assert {WordRun(3, 4, 1), WordRun(1, 3, 1), WordRun(1, 4, 0), WordRun(2, 3, 0)} <= invented
    assert all(drawn.hints[span] for drawn in all_drawn for span in drawn.invented)
