from apps.questions.kinds.reply_schema import strict_object

LABELS = ["yes", "no", "not sure"]
MESSAGES = [
    {"role": "system", "content": "You answer one question about one item."},
    {"role": "user", "content": "A text that only this project may show. Is it kind?"},
]


def schema_of(**answer):
    return strict_object({"rationale": {"type": "string"}, **answer})


ONE_LABEL = schema_of(label={"type": "string", "enum": LABELS})
