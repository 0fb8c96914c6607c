import random
from collections import Counter

from apps.annotation import traits
from apps.people.models import User


def grouped(values):
    return Counter(traits._grouped(traits._in_ranges(dict(enumerate(values)))).values())


def test_rare_values_are_pooled():
    assert grouped("a" * 6 + "b" * 5 + "ccdde") == {"a": 6, "b": 5, "(others)": 5}


def test_a_pool_that_is_too_small_takes_in_the_smallest_group():
    assert grouped([*"a" * 7, *"b" * 5, "c", ""]) == {"a": 7, "b and others": 7}
    assert grouped("a" * 9 + "b") == {}


def test_many_numbers_become_ranges():
    assert grouped(map(str, range(20, 35))) == {"up to 24": 5, "over 24 to 29": 5, "over 29": 5}


def test_no_group_and_no_remainder_is_ever_small():
    draw = random.Random(0)
    for _ in range(500):
        values = draw.choices(draw.choice([["", *"abcd"], ["", *"12345678"]]), k=draw.randrange(40))
        sizes = grouped(values)
        assert not sizes or (min(sizes.values()) >= 5 and sizes.total() == len(values))


def test_a_rare_combination_is_not_shared(cast):
    project = cast.project()
    people = [User.objects.create(username=f"r{n}").pk for n in range(17)]
    pairs = ["ax"] * 6 + ["by"] * 5 + ["bx"] * 5 + ["ay"]
    traits.save(project, {pk: {"one": a, "two": b} for pk, (a, b) in zip(people, pairs, strict=True)}, None)
    shared = traits.shareable(project, people, ["one", "two"])
    assert Counter(each["one"] + each["two"] for each in shared.values()) == {"ax": 6, "by": 5}
    assert len(traits.shareable(project, people, ["one"])) == 17


def with_raters(cast, rows):
    project = cast.project()
    lines = [f"i{item},Text {item},r{n},yes,{row}\n" for n, row in enumerate(rows) for item in range(4)]
    cast.load(project, "id,text,annotator,label,age,gender\n" + "".join(lines))
    return project, [User.objects.get(username=f"r{n}").pk for n in range(len(rows))]


def test_some_of_the_raters_keep_the_ranges_of_all(cast):
    project, people = with_raters(cast, [f"{20 + n},{'xy'[n % 2]}" for n in range(40)])
    whole, some = (traits.groups(project, each, ["age"])["age"] for each in (people, people[3:]))
    assert some == {person: whole[person] for person in people[3:]}


def test_a_combination_that_is_rare_in_the_project_stays_out_of_a_file_of_some_raters(cast):
    project, people = with_raters(cast, ["old,man"] * 6 + ["young,man"] * 11 + ["old,woman"] + ["young,woman"] * 7)
    assert people[17] not in traits.shareable(project, people[:18], ["age", "gender"])
