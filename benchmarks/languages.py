"""Both errors of the check that sets aside posts in another language than English.

    python -m benchmarks.languages DATA

DATA holds mainly English corpora: wnut17 (Derczynski et al. 2017), btc (Derczynski et al. 2016), convabuse (Cercas
Curry et al. 2021) and popquorn (Pei and Jurgens 2023). The other languages are Django's translations.
"""

import argparse
import csv
import gettext
import json
import re
import time
from collections import Counter
from pathlib import Path

import django

from apps.core.language import is_foreign

_PLACEHOLDER = re.compile(r"%\(\w+\)\w|%\w|\{\w*\}|<[^>]*>")
_FEWEST_WORDS = 4  # of the English original


def english(data: Path) -> list[str]:
    texts = [json.loads(line)["text"] for line in (data / "btc/double.jsonl").read_text("utf-8").splitlines()]
    for path in sorted((data / "wnut17").iterdir()):
        for sentence in re.split(r"\n\s*\n", path.read_text("utf-8")):
            texts.append(" ".join(line.split("\t")[0] for line in sentence.splitlines()))
    for name, column in (("convabuse/judgments.csv", "user"), ("popquorn/offensiveness.csv", "text")):
        with (data / name).open(encoding="utf-8", newline="") as file:
            texts += [row[column] for row in csv.DictReader(file)]
    return list(dict.fromkeys(filter(None, texts)))


def translations() -> dict[str, str]:
    """Each sentence of Django's admin and login pages, with its language."""
    found = {}
    for app in ("admin", "auth"):
        for path in sorted((Path(django.__file__).parent / "contrib" / app).glob("locale/*/LC_MESSAGES/django.mo")):
            with path.open("rb") as file:
                catalogue = vars(gettext.GNUTranslations(file))["_catalog"]
            for original, text in catalogue.items():
                is_sentence = isinstance(original, str) and len(original.split()) >= _FEWEST_WORDS
                if is_sentence and text != original and not path.parts[-3].startswith("en"):
                    found[_PLACEHOLDER.sub("", text)] = path.parts[-3]
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    posts, others = english(parser.parse_args().data), translations()
    is_foreign("This loads the model before the clock starts", (), "en")
    start = time.process_time()
    lost = [text for text in posts if is_foreign(text, (), "en")]
    each = (time.process_time() - start) / len(posts)
    kept = Counter(language for text, language in others.items() if not is_foreign(text, (), "en"))
    print("\n".join(lost))
    print(f"\nMainly English: {len(lost):,} of {len(posts):,} set aside (above), at {each * 1000:.2f} ms each")
    print(f"{len(set(others.values()))} other locales: {kept.total():,} of {len(others):,} taken for English")


if __name__ == "__main__":
    main()
