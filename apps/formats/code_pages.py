"""Choosing among the code pages that chardet ranks, or asking where they are too close to call.

chardet goes by pairs of bytes, of which a short file has few. So each reading is also weighed by how common its code
page is, and by its spelling. `python -m benchmarks.code_pages` measures the weights.
"""

import re
from collections import Counter
from collections.abc import Mapping

from apps.formats import spelling
from apps.formats.doubts import Choice, Doubt

_WESTERN = "cp1252"
_WEIGHTS = (
    (_WESTERN, 2),
    (r"cp(125[0-7]|874|932|949|950)|gb.*|big5.*|shift_jis.*|euc_.*", 1),
    (r"iso8859-[27]|koi8-r|mac-roman|cp85[02]|cp866", 0.65),
    (r".*", 0.1),
)
_ICELANDIC = 0.5  # its letters are more often Turkish, Baltic or Romanian ones, misread
_IMPOSSIBLE_WORD = 0.1
_FOREIGN_WORD, _FOREIGN_WESTERN_WORD = 0.3, 0.8  # Western files often mix the names of several languages
_WORDS_WEIGHED = 10  # beyond this the share counts, since any long text has a few odd words
_CLOSE, _OFFERED = 0.7, 0.3  # of the best weight
_MOST_CHOICES = 4
_REGIONS = (
    (r"cp(1252|850|437)|iso8859-15?|mac-roman", "Western European"),
    (r"cp(1250|852)|iso8859-(2|16)|mac-latin2", "Central European"),
    (r"cp(1251|866)|iso8859-5|koi8-.|mac-cyrillic", "Cyrillic"),
    (r"cp1253|iso8859-7", "Greek"),
    (r"cp1254|iso8859-9", "Turkish"),
    (r"cp1255|iso8859-8", "Hebrew"),
    (r"cp1256|iso8859-6", "Arabic"),
    (r"cp1257|iso8859-(4|13)", "Baltic"),
    (r"cp874", "Thai"),
    (r"cp932|shift_jis.*|euc_j.*", "Japanese"),
    (r"cp949|euc_kr", "Korean"),
    (r"cp950|gb.*|big5.*", "Chinese"),
)
# No byte of these is part of a longer character in any code page.
_WORD = re.compile(rb"[^\x00-\x2f:-?]+")
_WORDS_PER_BYTE = 3
_LONGEST_WORD = 40


def title(encoding: str) -> str:
    return encoding.upper().replace("CP125", "Windows-125")


def choose(sample: bytes, confidences: Mapping[str, float], *, discreet: bool) -> str:
    """Raises Doubt. With `discreet`, it quotes nothing from the file."""
    words = _telling_words(sample)
    readings: dict[str, tuple[float, str]] = {}  # code pages that give the same text are one reading
    for encoding, confidence in confidences.items():
        text = _decoded(b" ".join(words), encoding)
        weight = confidence * next(weight for names, weight in _WEIGHTS if re.fullmatch(names, encoding))
        readings[text] = max(readings.get(text, (-1, "")), (weight, encoding))
    weights = {name: weight * _plausibility(text, name) for text, (weight, name) in readings.items()}
    best, *others = sorted(weights, key=weights.__getitem__, reverse=True)
    if not others or weights[others[0]] < _CLOSE * weights[best]:
        return best
    likely = [best, *(each for each in others if weights[each] >= _OFFERED * weights[best])][:_MOST_CHOICES]
    quoted = [] if discreet else _words_that_differ(words, likely)
    raise Doubt(
        "The file is not UTF-8, and its letters can be read in more than one way. Which is right?",
        [Choice(_described(encoding, quoted), {"encoding": encoding}) for encoding in likely],
    )


def _telling_words(sample: bytes) -> list[bytes]:
    """A few words for each byte that is not ASCII."""
    words, seen = [], Counter[int]()
    for word in dict.fromkeys(each[:_LONGEST_WORD] for each in _WORD.findall(sample) if not each.isascii()):
        if wanted := {byte for byte in word if byte > 127 and seen[byte] < _WORDS_PER_BYTE}:
            words.append(word)
            seen.update(wanted)
    return words


def _decoded(content: bytes, encoding: str) -> str:
    return content.decode(encoding, "replace")


def _plausibility(text: str, encoding: str) -> float:
    words, impossible, foreign = spelling.check(text)
    if_foreign = _FOREIGN_WESTERN_WORD if encoding == _WESTERN else _FOREIGN_WORD
    scale = _WORDS_WEIGHED / max(words, _WORDS_WEIGHED)
    rarity = _ICELANDIC if encoding == _WESTERN and re.search("[ðþý]", text.lower()) else 1
    return float(rarity * _IMPOSSIBLE_WORD ** (scale * impossible) * if_foreign ** (scale * foreign))


def _words_that_differ(words: list[bytes], encodings: list[str]) -> list[bytes]:
    """As few as give each code page a reading of its own."""

    def count_readings(some: list[bytes]) -> int:
        return len({_decoded(b" ".join(some), each) for each in encodings})

    chosen: list[bytes] = []
    while len(chosen) < len(encodings) and count_readings(chosen) < len(encodings):
        chosen.append(max(words, key=lambda word: (count_readings([*chosen, word]), min(len(word), 5))))
    return chosen


def _described(encoding: str, words: list[bytes]) -> str:
    region = next((f" ({region})" for names, region in _REGIONS if re.fullmatch(names, encoding)), "")
    readings = (re.sub(r"[\x7f-\x9f]", "\ufffd", _decoded(word, encoding)) for word in words)
    quoted = " and ".join(f"“{each}”" for each in readings)
    return f"It reads {quoted}, in {title(encoding)}{region}" if words else f"It is in {title(encoding)}{region}"
