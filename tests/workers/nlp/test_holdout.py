from workers.nlp.contract import Example
from workers.nlp.holdout import hold_out, sample


def finals(count):
    return [Example(f"text {number}") for number in range(count)]


def test_a_few_finals_are_all_learned_from():
    assert hold_out(finals(79)) == (finals(79), [])


def test_a_final_stays_held_out_as_others_arrive_in_any_order():
    earlier = finals(300)
    held = hold_out(earlier)[1]
    assert 15 < len(held) < 45
    assert held == [final for final in reversed(hold_out(finals(600)[::-1])[1]) if final in earlier]


def test_finals_with_one_text_stay_together():
    learning, held = hold_out(finals(200) * 2)
    assert not {final.text for final in learning} & {final.text for final in held}


def test_the_share_falls_as_finals_grow():
    assert len(hold_out(finals(5_000))[1]) == 200


def test_a_sample_holds_what_a_training_would_hold_out():
    sampled = sample(finals(900), 300)
    assert all(final in sampled for final in hold_out(finals(900))[1])
