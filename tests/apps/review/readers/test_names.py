import pytest

from apps.review.readers.names import canonical

SPELLINGS = {
    "ada@example.org": [
        " @Ada@Example.ORG\u200b",
        "＠ada＠example.org",
        "acct:ada@example.org",
        "example.org/@ada",
        "<https://example.org/@Ada/>",
        "https://example.org/%40ada?lang=en",
        "https://example.org/web/@ada/with_replies",
        "https://example.org/users/ada/statuses/7",
        "https://example.net/deck/@ada@example.org/7",
    ],
    "ada.example.org": ["@Ada.example.org", "bsky.app/profile/ada.example.org", "at://ada.example.org"],
    "did:plc:ada": ["https://bsky.app/profile/did%3Aplc%3Aada/post/7", "at://did:plc:ada/app.bsky.feed.post/7"],
    "ada": ["x.com/Ada", "https://mobile.twitter.com/@ada/status/7?s=20"],
    "42": ["https://x.com/i/user/42", "https://twitter.com/intent/user?user_id=42"],
    "https://x.com/i/status/7": ["https://x.com/i/status/7"],
    "either/or": ["Either/Or"],
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_every_spelling_gives_one_name(name):
    assert {canonical(spelling) for spelling in [name, *SPELLINGS[name]]} == {name}
