"""What the name of a column, a sheet or a file suggests. Each pattern is for the whole of a folded name."""

import re

from apps.formats.values import folded


def _with_word(words: str) -> re.Pattern[str]:
    return re.compile(rf"(.*[\W_])?({words})([\W_].*)?")


_RATER = "annotator|rater|coder|worker|labell?er|grader|assessor|evaluator"
RATER = re.compile(rf"_?({_RATER})[_.]?(id|name|no)?")
# These may as well be a text's author.
PERSON = re.compile(
    r"(user|participant|respondent|reviewer|contributor|judge|observer|subject|person)_?(id|name)?"
    r"|name|who|email|\w*pid"
)
NUMBERED_CODER = re.compile(rf".*({_RATER}|contributor|judge|observer).*|[acrj]_?\d+")
TEXT = re.compile(r"(input\.)?(sentence|tweet|comment|content|body|message|post|review|utterance|document|.*text)")
ID = re.compile(
    r"(.*[_.])?(id|no|nr|number|key|index|idx)|\w{1,12}id|#|unit|item|case|instance|subject|doc|segment|row"
)
ANSWER = re.compile(
    r"(.*[_.])?(label|code|rating|answer|score|class|category|choice|judge?ment|response|annotation|sentiment)s?"
)
NOTE = re.compile(r".*(note|comment|remark|memo|reason|rationale|feedback|explanation)s?([_ ].*)?")
FINAL = _with_word("final|gold|consensus|adjudicated|resolved|reconciled|agreed|majority|truth")
MODEL = _with_word(r"(model|pred|prediction|predicted|llm|gpt|chatgpt|claude|gemini|llama|bert|auto)(\d.*)?")
NOT_A_CODER = re.compile(
    r"(.*[\W_])?(round|group|wave|batch|session|page|week|day|month|year|age|condition|site|source|split|length|count"
    r"|gender|sex|mean|average|median|total|sum|agree|agreement|match|diff|difference|confidence|turn|order|speaker)"
)
# A yes or no about a post or its author, which is seldom a label.
FACT = re.compile(
    r"(is|has)_.+|(.*_)?(verified|anonymous|deleted|edited|pinned|stickied|locked|archived|truncated|retweeted"
    r"|favou?rited|protected|male|female|possibly_sensitive|over_18)"
)


def is_named(name: str, pattern: re.Pattern[str]) -> bool:
    return bool(pattern.fullmatch(folded(name)[:200]))


def is_note(column: str) -> bool:
    return is_named(column, NOTE) and not is_named(column, TEXT)
