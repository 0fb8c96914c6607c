"""Model-written, model-labelled sentences that teach the `address` tagger before a project has any finals."""

import re
from importlib.resources import files

from workers.nlp.address.answers import ADDRESS, REFERENCE
from workers.nlp.contract import Example

LINE = re.compile(r"([AR]) ([^{}]*)\{([^{}]+)\}([^{}]*)")


def written_examples() -> list[Example]:
    sources = sorted((file for file in files(__name__).iterdir() if file.name.endswith(".txt")), key=str)
    lines = [line for source in sources for line in source.read_text(encoding="utf-8").splitlines()]
    return [parse(line) for line in lines if line and not line.startswith("#")]


def parse(line: str) -> Example:
    match = LINE.fullmatch(line)
    if not match:
        raise ValueError(f"An example is A or R, a space, and a text with one name in braces: {line!r}")
    letter, before, name, after = match.groups()
    label = ADDRESS if letter == "A" else REFERENCE
    return Example(before + name + after, (len(before), len(before) + len(name)), {"label": label})
