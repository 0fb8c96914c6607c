"""The words of a post that say what it is about: the tokens of section 4.1 of the paper."""

import re
import unicodedata

MIN_CHARACTERS = 3

# Handles and addresses go with the links: top words are shown to people, and must not name an account.
_LINK_OR_HANDLE = re.compile(r"(?:https?://|\bwww\.)\S+|(?<![\w.+-])[\w.+-]*@\w[\w.@-]*")
_BARE_LINK = re.compile(r"(?<![\w.-])(?:[\w-]+\.)+[a-z]{2,}/\S*")  # as networks shorten one: example.org/news/fe...
_TOKEN = re.compile(r"[^\W_]+(?:'[^\W_]+)*")

# Few of these are in half of all short posts, so the frequency limit alone would leave them atop every topic.
_STOP_LIST = """
    about above across actually after again against ain't all almost along already also although always among amp and
    another any anybody anyone anything anyway are aren't around because been before being below between both but can
    can't cannot cant could couldn't did didn't didnt does doesn't doesnt doing don't done dont down during each either
    else enough etc even ever every everybody everyone everything few for from further get gets getting got had hadn't
    has hasn't have haven't having he'd he'll her here hers herself him himself his how however i'd i'll i'm i've
    into isn't isnt its itself ive just less let like many may maybe might more most much must myself neither never
    nobody none nor not nothing now off often once one only onto other others our ours ourselves out over own per
    perhaps quite rather really same shall she she'd she'll should shouldn't since some somebody someone something
    still such than that thats the their theirs them themselves then there therefore these they they'd they'll they're
    they've this those though through thus too toward towards under until upon very via was wasn't we'd we'll we're
    we've well were weren't what whatever when where whether which while who whom whose why will with within without
    won't would wouldn't yes yet you you'd you'll you're you've your yours yourself yourselves
"""
STOP_WORDS = frozenset(_STOP_LIST.split())


def tokenize(text: str) -> list[str]:
    text = unicodedata.normalize("NFKC", text).casefold().replace("’", "'")
    if "@" in text or "://" in text or "www." in text:  # far cheaper than the pattern
        text = _LINK_OR_HANDLE.sub(" ", text)
    if "/" in text:
        text = _BARE_LINK.sub(" ", text)
    tokens = _TOKEN.findall(text)
    if "'s" in text:
        tokens = [token.removesuffix("'s") for token in tokens]
    return [token for token in tokens if len(token) >= MIN_CHARACTERS and token not in STOP_WORDS]
