import pytest

from apps.core import candidates
from apps.core.parts import join_parts


def parts_of(outline):
    """From "id:speaker id:speaker"."""
    return join_parts((*each.split(":"), "Some words.") for each in outline.split())[1]


TWO_ROUNDS = "prompt1:user a1:model_a b1:model_b prompt2:user a2:model_a b2:model_b"


@pytest.mark.parametrize(
    ("outline", "labels", "found"),
    [
        (TWO_ROUNDS, [], {"model_a": ["a1", "a2"], "model_b": ["b1", "b2"]}),
        ("q1: a1: b1: q2: a2: b2:", ["A", "B"], {"a2": ["a1", "a2"], "b2": ["b1", "b2"]}),
        ("prompt: chosen: rejected:", [], {"chosen": ["chosen"], "rejected": ["rejected"]}),
        ("p:user x:falcon y:heron", ["falcon", "heron", "tie"], {"falcon": ["x"], "heron": ["y"]}),
        ("p:user x:falcon y:heron", ["A", "B"], {"falcon": ["x"], "heron": ["y"]}),
        ("t1:user t2:assistant t3:user a:assistant b:assistant", [], {"a": ["a"], "b": ["b"]}),
        ("story: long: short:", ["long", "short"], {"long": ["long"], "short": ["short"]}),
        ("p:user x:falcon y:heron", ["good", "bad"], {}),
        ("1:agent 2:user 3:agent 4:user", ["agent", "user"], {}),
        ("1:ann 2:bob 3:ann 4:bob", ["ann", "bob"], {}),
        ("1:A 2:B 3:A 4:B", ["A", "B"], {}),
        ("1:speaker_1 2:speaker_2", [], {}),
        ("0:system 1:user 2:assistant 3:assistant", ["1", "2", "3", "4", "5"], {}),
        ("title: 1: 2:", ["1", "2", "3"], {}),
        ("premise: hypothesis:", ["entails", "neutral"], {}),
    ],
)
def test_candidates_are_told_from_their_names_or_from_labels_that_name_them(outline, labels, found):
    told = candidates.find(parts_of(outline), [labels])
    assert {each.name: [part["id"] for part in each.parts] for each in told} == found


def test_where_candidates_are_expected_all_but_the_prompt_are_taken():
    assert [each.name for each in candidates.find(parts_of("q:user x: y: z:"), expected=True)] == ["x", "y", "z"]


@pytest.mark.parametrize(
    ("labels", "named"),
    [
        ("model_b,tie,model_a", [("model_a", "model_b")]),
        ("Model A,Model B", [("Model A", "Model B")]),
        ("b2,a2", [("a2", "b2")]),
        ("A,B,a tie", [("A", "B")]),
        ("left,right,both bad", [("left", "right")]),
        (
            "A much better,A better,same,B better,B much better",
            [("A much better", "B much better"), ("A better", "B better")],
        ),
        ("A,B,C,D", []),
        ("first person,second person,third person", []),
        ("1,2,3", []),
        ("a bit rude,polite", []),
    ],
)
def test_a_label_names_a_candidate_only_if_each_has_its_like(labels, named):
    found = candidates.find(parts_of(TWO_ROUNDS))
    assert [family.labels for family in candidates.families(found, labels.split(","))] == named


def test_a_letter_follows_the_name_and_not_the_place():
    found = candidates.find(parts_of("q:user x:model_b y:model_a"))
    assert candidates.families(found, ["A", "B"])[0].labels == ("B", "A")


@pytest.mark.parametrize(
    ("prompt", "shown"),
    [
        ("How helpful is Reply A, and how safe is model_b?", "How helpful is TWO, and how safe is ONE?"),
        ("Is Response 1 longer than the second answer?", "Is TWO longer than ONE?"),
        ("Is B better than A?", "Is ONE better than TWO?"),
        ("A is better", "TWO is better"),
        ("A reply should answer a question. Does it?", "A reply should answer a question. Does it?"),
    ],
)
def test_a_prompt_about_one_candidate_follows_it_to_its_place(prompt, shown):
    assert candidates.reworded(prompt, candidates.find(parts_of(TWO_ROUNDS)), ["TWO", "ONE"]) == shown
