"""Making the text around a name look like the running prose that a language model knows."""

import re

from workers.nlp.address.slots import Slot
from workers.nlp.contract import Example

# Characters kept on either side, which is more than the probe's window of tokens holds.
REACH = 600

# Titles that are also verbs or common nouns ("miss", "judge") count only with a capital.
TITLES = re.compile(
    r"(?:(?<![\w'])(?:(?i:(?:mrs?|ms|dr|prof|sen|rep|gov)\b\.?|mister|madam|professor|senator|governor|mayor|aunt|uncle"
    r"|congress(?:wo)?man|(?:vice )?president)|Miss|Sir|Lady|Lord|Doctor|(?:Chief )?Justice|Judge|Captain) ?){1,2}$"
)
AT_SIGN = re.compile(r"(?<!\w)@ ?$")
LINK = re.compile(r"https?://\S+|\bURL\d*\b")
RETWEET = re.compile(r"^ ?RT @ ?\w+: ?")
REPLY = re.compile(r"^ ?(?:@ ?\w+ ?)+")
QUOTES = str.maketrans("‘’“”", "''\"\"")
SPACED_CLITIC = re.compile(r" (n ?' ?t|' ?(?:s|m|d|re|ve|ll))\b", re.IGNORECASE)
SPACED_PUNCTUATION = re.compile(r" (?=[,.!?;:])")
ENDED = re.compile(r"[.!?\"']\W*$")


def tidy_slot(example: Example) -> Slot:
    slot = Slot.of(example)
    before, after = _plain(slot.before[-REACH:]), _plain(slot.after[:REACH])
    is_handle = example.text.startswith("@", len(slot.before)) or bool(AT_SIGN.search(before))
    before = REPLY.sub("", RETWEET.sub("", AT_SIGN.sub("", before)))
    # The title goes under the mask too: no pronoun fits after "Mrs.", and it would give away the gender.
    before = TITLES.sub("", before)
    if is_handle and not before.strip():
        # A post that opens with a handle is nearly always a reply, where nobody writes the comma.
        after = "," + REPLY.sub(" ", after).lstrip(",:")
    # Left open, the model takes a mask near the end for the missing full stop.
    if not ENDED.search(after):
        after = after.rstrip() + "."
    return Slot(before, after)


def _plain(text: str) -> str:
    text = re.sub(r"\s+", " ", LINK.sub("", text).translate(QUOTES))
    return SPACED_PUNCTUATION.sub("", SPACED_CLITIC.sub(lambda match: match[1].replace(" ", ""), text))
