"""Rewords a reader's message for a web page, with the labels of form controls in place of command-line flags."""

import re
from collections.abc import Collection

from apps.formats.mapping.choices import ROLE_TITLES, Role
from apps.formats.registry import READABLE

CONTROLS = {
    "--format": "Format",
    "--encoding": "Encoding",
    "--sheet": "Sheet",
    "--roster-sheet": "Sheet",
    "--date-order": "Order of dates",
    "--layer": "Question or layer",
    "--tag-names": "Tag names",
    "--text-column": ROLE_TITLES[Role.TEXT],
    "--id-column": ROLE_TITLES[Role.ID],
    "--label-column": ROLE_TITLES[Role.ANSWER],
    "--annotator-column": ROLE_TITLES[Role.ANNOTATOR],
    "--annotator-columns": ROLE_TITLES[Role.OWN_ANSWER],
    "--column": "What each column is",
    "--annotator": "Whose work the file is",
    "--annotator-from": "Whose work each file or sheet is",
    "--tagger": "The model whose predictions it holds",
    "--header-line": "Header line",
    "--header-rows": "Header rows",
    "--missing": "Marks of a missing answer",
    "--label-separator": "Label separator",
    "--keep-label": "Labels taken as written",
    "--read-as": "Spellings of a label",
    "--name-as": "Spellings of a name",
    "--model": "Annotators that are models",
    "--person": "People with a model’s name",
    "--void": "Rows that do not count",
    "--repeats": "Of one person’s two answers",
    "--order": "Order of the scale",
    "--order-of": "Orders of the scales",
    "--question": "The question that it answers",
    "--ruled-out": "Answers to a question that did not apply",
    "--known-texts": "Texts that the project has",
    "--differing": "Stored answers that differ",
    "--new-mapping": "A new mapping",
    "--namesakes": "Names that are also logins",
    "--owner": "Whose follows",
}
_FLAG = rf"(?:{'|'.join(CONTROLS)})(?![\w-])"
# Quoted parts come from the user's file and are left alone, even if they look like a flag.
_QUOTED = re.compile(r"""(“[^”]*”|(?<!\w)"(?:[^"\\]|\\.)*"|(?<!\w)'[^']*'(?!\w))""")
_ADVICE = re.compile(
    rf", or name its encoding with ({_FLAG})"
    rf"|(?:Check|Choose one with) ({_FLAG})(?:\.|, or hide the others\.)"
)
_PHRASES = [
    (re.compile(pattern), words)
    for pattern, words in (
        (r" \(--skip-bad\)|, or pass --roster FILE", ""),
        (r"such as --tag-names ", "such as "),
        (r"give --date-order dmy or mdy", "choose the --date-order"),
        (r"--label-column answer", "the column “answer” as --label-column"),
        (r"--label-column (\d+)", r"column \1 as --label-column"),
        (r"\(--annotator NAME\)", "(under --annotator)"),
        (r"\bwith (?=--\w+-columns?\b)", "as "),
        (r"\bgive (?=(another )?--format|--layer)", "choose "),
        (r"\bGive (?=--annotator)", "Choose "),
        (rf"\bLeave out (?={_FLAG})", "Clear "),
        (rf"\bwith (?={_FLAG})(?!--format|--new-mapping)", "under "),
    )
]


def on_a_page(message: str, offered: Collection[str] = CONTROLS) -> str:
    """`offered` holds the flags that the page has a control for. Advice to use another is left out."""
    if "--" not in message:
        return message
    parts = _QUOTED.split(message)
    parts[::2] = (_reworded(part, offered) for part in parts[::2])
    return "".join(parts).strip()


def _reworded(words: str, offered: Collection[str]) -> str:
    def if_offered(advice: re.Match[str]) -> str:
        if (advice[1] or advice[2]) in offered:
            return advice[0]
        return "Hide the others." if advice[0].endswith("others.") else ""

    words = _ADVICE.sub(if_offered, words)
    for phrase, instead in _PHRASES:
        words = phrase.sub(instead, words)
    words = re.sub(
        rf"--format ({'|'.join(READABLE.built_in)})\b", lambda it: f"{READABLE[it[1]].title} as the --format", words
    )
    return re.sub(_FLAG, lambda flag: f"“{CONTROLS[flag[0]]}”", words)
