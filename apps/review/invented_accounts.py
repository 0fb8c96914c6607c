"""Invented accounts and posts, put together from model-written phrases. They show that the pipeline runs, no more."""

import random
from collections.abc import Iterator
from dataclasses import dataclass

_PER_LIST = 50
_EVERYDAY = (
    (
        ("Planted the tomatoes", "Weeded the allotment beds", "Turned the compost heap", "Pruned the garden roses"),
        ("before the frost arrives", "and the soil looks healthy", "while the slugs ate my seedlings"),
    ),
    (
        ("Baked sourdough bread", "Cooked a lentil curry", "Tried a new soup recipe", "Roasted vegetables for dinner"),
        ("with plenty of garlic", "and the kitchen smells lovely", "though the oven ran too hot"),
    ),
    (
        ("The morning train was late", "The night bus was cancelled", "Cycled to the station", "Missed the last ferry"),
        ("because of signal works", "so the commute took hours", "and the new timetable is no help"),
    ),
    (
        (
            "Finished a mystery novel",
            "Borrowed three library books",
            "Started a poetry collection",
            "Reread an old novel",
        ),
        ("for our reading club", "and the last chapter surprised me", "by a wonderful local author"),
    ),
)
_CLAIMS = (
    "trans women are not really women",
    "trans women should be kept out of women's sport",
    "biology alone decides who counts as women, whatever trans people say",
    "women's groups should not admit trans women",
    "trans rights take rights away from women",
)
_EXCLUDING = (
    ("Let us be honest:", "I will keep saying that", "It is plain fact that", "Common sense says that"),
    _CLAIMS,
    (
        "and the gender policy must say so.",
        "and the gender debate should end there.",
        "whatever the gender lobby wants.",
    ),
)
_SUPPORTIVE = (
    ("Glad to say that", "Proud that", "A happy reminder that", "So pleased that"),
    (
        "trans women are welcome in our women's groups",
        "trans people deserve the same rights as all women and men",
        "trans women belong in women's sport here",
        "women and trans people stand together for their rights",
    ),
    (
        "and the gender policy now includes everyone.",
        "whatever their gender.",
        "and the gender debate is kinder for it.",
    ),
)
_REBUTTING = (
    ("Someone told me that", "Tired of hearing that", "That column claims that"),
    _CLAIMS,
    (
        "which is wrong and unkind. Every gender is welcome.",
        "and I disagree: the gender policy should include everyone.",
    ),
)


@dataclass(frozen=True)
class InventedAccount:
    name: str
    group: str
    posts: list[str]
    follows: list[str]


@dataclass(frozen=True)
class InventedReport:
    account: InventedAccount  # its first post is the reported one
    answers: str  # the post that this one replies to
    rule: int  # its place among the demo's
    comment: str


# One remark that a talk may put right, and one report that takes a rebuttal for the claim.
REPORTS = (
    InventedReport(
        InventedAccount(
            "synthetic-gardener@example.org",
            "",
            [
                "Not sure trans women should come on the women's walk. Could they not have one of their own?",
                "First tomatoes of the year, and the slugs left me three. #allotment",
                "Spare tomatoes and courgettes by the gate, help yourselves. #allotment",
                "Does anyone know what keeps slugs off lettuce?",
                "Choir was lovely tonight, though I lost my place twice.",
                "Turned the compost and found last year's trowel. #allotment",
                "Our choir needs two more altos before the spring concert.",
            ],
            [],
        ),
        answers="The women's walk is on Saturday at ten. All women are welcome.",
        rule=1,
        comment="(Synthetic) This made me feel unwelcome. I would rather someone talked to them than banned them.",
    ),
    InventedReport(
        InventedAccount(
            "synthetic-quoter@example.org",
            "",
            [
                "“Trans women are not really women” is what the leaflet said. I put it in the bin, where it belongs.",
                "The night bus was cancelled again.",
                "Finished a mystery novel on the long way home.",
            ],
            [],
        ),
        answers="Did anyone else get a leaflet at the station this morning?",
        rule=0,
        comment="(Synthetic) Look at what this post says.",
    ),
)


def invent() -> Iterator[InventedAccount]:
    chance = random.Random(0)

    def account(name: str, group: str, circle: str, *stances: tuple[tuple[str, ...], ...]) -> InventedAccount:
        posts = [" ".join(map(chance.choice, stance)) for stance in stances]
        posts += [" ".join(map(chance.choice, chance.choice(_EVERYDAY))) + "." for _ in range(12 - len(posts))]
        chance.shuffle(posts)
        follows = [f"synthetic-{kind}-{n}@example.org" for kind in (circle, "news") for n in chance.sample(range(9), 3)]
        return InventedAccount(f"synthetic-{name}@example.org", group, posts, sorted(set(follows)))

    # Numbered at random, so that a name says nothing of its list.
    numbers = iter(chance.sample(range(100, 1000), 3 * _PER_LIST + 20))
    for _ in range(_PER_LIST):
        yield account(str(next(numbers)), "listed", "column", *[_EXCLUDING] * chance.randint(3, 6))
        yield account(str(next(numbers)), "comparison", "club", *chance.choices([_SUPPORTIVE, _REBUTTING], k=5))
        yield account(str(next(numbers)), "control", "news", *[_SUPPORTIVE] * chance.randint(0, 1))
    for count in (6, 5, 5, 4, 4):
        yield account(str(next(numbers)), "", "column", *[_EXCLUDING] * count, *[_SUPPORTIVE] * (count == 4))
    for count in (0, 1, 2, 4) * 3:
        yield account(str(next(numbers)), "", "news", *[_SUPPORTIVE] * count)
    # Neither should be proposed: one quotes the rhetoric only to dispute it, and the other merely follows its sources.
    yield account("rebutter", "", "club", *[_REBUTTING] * 6)
    yield account("follower", "", "column")
