"""How often a short file that is not UTF-8 is read rightly, asked about, or misread.

python -m benchmarks.code_pages [--seed N]

The files are drawn from Django's translations. The weights in apps/formats/code_pages.py were chosen on seeds 0 and 1.
"""

import argparse
import gettext
import random
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import django

from apps.formats.doubts import Doubt
from apps.formats.encoding import find_encoding

WESTERN = ["de", "fr", "es", "pt", "it", "nl", "sv", "da", "nb", "fi", "is", "ca"]
GROUPS = {
    "Windows-1252": {"cp1252": WESTERN},
    "Other Windows pages, Latin": {
        "cp1250": ["cs", "pl", "hu", "sk", "sl", "hr", "ro"],
        "cp1254": ["tr"],
        "cp1257": ["lt", "lv"],
    },
    "Other scripts": {
        "cp1251": ["ru", "uk", "bg"],
        "cp1253": ["el"],
        "cp1255": ["he"],
        "cp1256": ["ar"],
        "cp874": ["th"],
        "cp932": ["ja"],
        "cp949": ["ko"],
        "gbk": ["zh_Hans"],
        "big5": ["zh_Hant"],
    },
    "ISO, Mac and DOS pages": {
        "iso8859-2": ["cs", "pl"],
        "iso8859-7": ["el"],
        "koi8-r": ["ru"],
        "mac-roman": ["fr", "de", "es"],
        "cp850": ["de", "fr"],
        "cp852": ["cs"],
        "cp866": ["ru"],
    },
}
MARKS = ["it’s", "“so”", "£5", "5 €", "– yes", "well…", "20°C", "½", "m²", "café", "naïve", "José", "Zürich", "™", "•"]
FILES = 8  # of each language and size


@cache
def sentences(language: str) -> list[str]:
    found = set()
    for path in Path(django.__file__).parent.glob(f"**/locale/{language}/LC_MESSAGES/django.mo"):
        with path.open("rb") as file:
            found |= set(vars(gettext.GNUTranslations(file))["_catalog"].values())
    return sorted(each for each in found if 12 < len(each) < 120 and not re.search(r"[%{<\n]", each))


@cache
def saveable(language: str, encoding: str) -> list[str]:
    """The sentences that are not ASCII, and that the encoding can hold."""
    lines = (each.replace("ș", "ş").replace("ț", "ţ") for each in sentences(language))
    return [each for each in lines if not each.isascii() and each.encode(encoding, "ignore").decode(encoding) == each]


@cache
def words(language: str, encoding: str) -> list[str]:
    found = {word for each in saveable(language, encoding) for word in re.findall(r"\w{3,}", each)}
    return sorted(word.capitalize() for word in found if not word.isascii() and "µ" not in word and word[0] != "i")


def files(seed: int) -> Iterator[tuple[str, str, str]]:
    """The row of the table that each belongs to, its text and its encoding."""
    chance = random.Random(seed)

    def table(lines: list[str]) -> str:
        return "".join(f"{at};{line};{chance.choice(['positive', 'other'])}\r\n" for at, line in enumerate(lines, 1))

    for group, pages in GROUPS.items():
        for encoding, language in [(page, each) for page, languages in pages.items() for each in languages] * FILES:
            for size, kind in ((1, "1 to 3 sentences"), (3, "1 to 3 sentences"), (20, "20 sentences")):
                yield f"{group}, {kind}", table(chance.choices(saveable(language, encoding), k=size)), encoding
            names = chance.choices(words(language, encoding), k=chance.randint(1, 5))
            yield f"{group}, 1 to 5 bare words", table(names), encoding
    english = [each for each in sentences("en_GB") if each.isascii()]
    for size in [1, 2, 3, 5, 10, 50] * 2 * FILES:
        marked = [f"{chance.choice(english)} {chance.choice(MARKS)}" for _ in range(size)]
        yield "Windows-1252, English with a few marks", table(marked), "cp1252"
        mixed = [chance.choice(words(chance.choice(WESTERN), "cp1252")) for _ in range(size)]
        yield "Windows-1252, bare words of mixed languages", table(mixed), "cp1252"


def outcome(path: Path, text: str, encoding: str) -> str:
    path.write_bytes(content := text.encode(encoding))
    try:
        return "right" if content.decode(find_encoding(path, None).name, "replace") == text else "wrong"
    except Doubt as doubt:
        offered = [content.decode(choice.options["encoding"], "replace") for choice in doubt.choices]
        return "asked" if text in offered else "asked, not offered"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=2)
    rows: dict[str, Counter[str]] = defaultdict(Counter)
    with tempfile.TemporaryDirectory() as folder:
        for row, text, encoding in files(parser.parse_args().seed):
            rows[row][outcome(Path(folder) / "file", text, encoding)] += 1
    print("| Files | Of | Right | Asked | Asked, without the right choice | Wrong |\n|---|--:|--:|--:|--:|--:|")
    for row, counts in sorted(rows.items()):
        numbers = [counts.total(), *(counts[each] for each in ("right", "asked", "asked, not offered", "wrong"))]
        print(f"| {row} | {' | '.join(map(str, numbers))} |")


if __name__ == "__main__":
    main()
