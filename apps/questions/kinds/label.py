"""Exactly one label."""

from apps.questions.kinds.kind import Kind

KIND = Kind(
    key="label",
    clean=lambda name, text, labels: labels.resolve(name),
    from_form=lambda form: {"label": form.get("label", "")},
    units=lambda answer: {(answer["label"], None)},
    describe=lambda answer, text: answer["label"],
)
