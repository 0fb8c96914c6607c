"""A set of labels, which may be empty."""

from apps.questions.kinds.kind import Kind

KIND = Kind(
    key="labels",
    clean=lambda names, text, labels: sorted({labels.resolve(name) for name in names}),
    from_form=lambda form: {"labels": form.getlist("labels")},
    units=lambda answer: {(name, None) for name in answer["labels"]},
    describe=lambda answer, text: ", ".join(answer["labels"]) or "no labels",
)
