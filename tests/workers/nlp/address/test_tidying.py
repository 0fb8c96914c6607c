import pytest

from workers.nlp.address.examples import parse
from workers.nlp.address.tidying import tidy_slot


@pytest.mark.parametrize(
    ("text", "tidied"),
    [
        ("thanks {mira}", "thanks _."),
        ("“ I do n't ,\n{Mira} . ”", '" I don\'t, _. "'),
        ("Ask Prof. Dr. {Okoye}!", "Ask _!"),
        ("Yes, Miss {Okoye}.", "Yes, _."),
        ("I miss {Mira}.", "I miss _."),
        ("He claims {Mira} won.", "He claims _ won."),
        ("RT @kat : @roo hi {Mira}! https://example.org/a", "hi _! "),
        ("{@mira} @kat same here", "_, same here."),
        ("@{mira}: same here", "_, same here."),
        ("lunch with @{mira} today", "lunch with _ today."),
    ],
)
def test_the_text_around_a_name_is_made_plain(text, tidied):
    slot = tidy_slot(parse(f"A {text}"))
    assert f"{slot.before}_{slot.after}" == tidied
