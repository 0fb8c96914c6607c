import random

import pytest

from apps.corpus.mentions import Roster
from apps.corpus.models import Person

JIM, OTHER = Person(name="Jim Boozeman", variants=["Jimmy"]), Person(name="Jim Other")
NAMES = ["Sean O'Brien", "José Li", "मीरा", "Martin King, Jr.", "J R Ewing"]
ROSTER = Roster([JIM, OTHER, *(Person(name=name) for name in NAMES)])


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("JIMMY's idea, not Jimmyson's", ["JIMMY"]),
        ("Ask Jimmy Boozeman", ["Jimmy Boozeman"]),
        ("Thanks, Jim. Boozeman is late", ["Jim", "Boozeman"]),
        ("Martin King, Jr. and J. R. Ewing", ["Martin King, Jr", "J. R. Ewing"]),
        ("o’brien, not Brien", ["o’brien"]),
        ("😀 Jose\u0301 Li", ["Jose\u0301 Li"]),
        ("नमस्ते मीरा। मार", ["मीरा"]),
        ("https://example.org/jim jim@example.org boozeman.com example.io/jim", []),
        ("It is late.Jim knows", ["Jim"]),
    ],
)
def test_names_are_found_whole_and_outside_links(text, names):
    assert [text[start:end] for (start, end), _ in ROSTER.find(text)] == names


def test_a_shared_first_name_has_no_person_until_one_is_asked_for():
    text = "Jim, meet Jim Other"
    assert ROSTER.find(text) == [((0, 3), None), ((10, 19), OTHER)]
    assert ROSTER.find(text, only=ROSTER.named("jim boozeman")) == [((0, 3), JIM)]


def test_offsets_are_code_points_whatever_stands_around_a_name():
    chance = random.Random(0)
    fillers = ["👩\u200d🚒", "İß", "e\u0301", "\r\nok", "זה", "www.example.org/Jim"]
    for _ in range(300):
        text, planted = "", []
        for name in chance.choices(["Jimmy", "Jim  Boozeman", "O’BRIEN", "Jose\u0301"], k=3):
            text += f" {chance.choice(fillers)} "
            planted.append((len(text), len(text) + len(name)))
            text += name
        assert [span for span, _ in ROSTER.find(text)] == planted, text
