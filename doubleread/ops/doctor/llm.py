"""What is set for the llm tagger. It makes no call, since that could cost money."""

from collections.abc import Iterator

from apps.core.errors import Refused
from apps.prompts import endpoint
from doubleread.ops.doctor.findings import Finding, fault, is_unencrypted, note, ok


def check() -> Iterator[Finding]:
    url, key = endpoint.url_and_key()
    try:
        place = endpoint.configured()
    except Refused:
        yield fault(
            f"{endpoint.URL} cannot be read.", f"Make it look like https://HOST/v1, with any key in {endpoint.KEY}."
        )
        return
    if place is None:
        yield note(f"{endpoint.URL} is not set, so the llm tagger runs local models, and sends no text anywhere.")
        return
    has_key = f"{endpoint.KEY} is {'set' if key else 'not set'}"
    yield ok(f"Projects that opt in send texts to {place.host}, and {has_key}. No call was made to check it.")
    if is_unencrypted(url, place.host):
        yield note("Texts and the key travel to it unencrypted.", "Use https, unless the network is your own.")
