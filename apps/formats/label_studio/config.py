"""The labelling config that a Label Studio project needs to show an export."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from apps.formats.records import ANSWERS, Layout, WrittenQuestion

QUESTION = "label"  # the name of the control, where there is only one question
MENTION, PARTS, CANDIDATES = "mention", "parts", "candidates"  # keys of a task's data
# By a kind's name: its control's tag, and the tag of each label in that.
CONTROLS = {
    "label": ("Choices", "Choice"),
    "labels": ("Choices", "Choice"),
    "spans": ("Labels", "Label"),
    "text": ("TextArea", ""),
    "ranking": ("Ranker", ""),
}


def object_name(key: str, layout: Layout) -> str:
    """Of the tag that shows this key of the data. It may not be that of a control, which is its question's key."""
    taken = {each.key for each in layout.questions} if layout.answer_key == ANSWERS else ()
    while key in taken:
        key += "_"
    return key


def has_ranking(layout: Layout) -> bool:
    return any(each.kind == "ranking" for each in layout.questions)


def labelling_config(layout: Layout) -> str:
    view = Element("View")
    holder = view
    if layout.has_parts:
        paragraphs = {"name": object_name(PARTS, layout), "value": f"${PARTS}", "nameKey": "speaker", "textKey": "text"}
        SubElement(view, "Paragraphs", paragraphs, layout="dialogue")
        # Results name the text as their object, and spans count into it.
        if all(each.kind != "spans" for each in layout.questions):
            holder = SubElement(view, "View", style="display: none")
    if layout.has_mentions:
        SubElement(view, "Header", value=f"${MENTION}")
    SubElement(holder, "Text", name=object_name("text", layout), value="$text")
    for question in (each for each in layout.questions if each.kind in CONTROLS):
        _add_control(view, question, layout)
    indent(view)
    return tostring(view, "unicode") + "\n"


def list_name(question: WrittenQuestion, layout: Layout) -> str:
    """A list takes one Ranker, so each ranking has its own."""
    return object_name(f"{question.key}_{CANDIDATES}", layout)


def _add_control(view: Element, question: WrittenQuestion, layout: Layout) -> None:
    choices = {each.key for each in layout.questions if CONTROLS.get(each.kind) == CONTROLS["label"]}
    for key, labels in question.when.items():
        # Commas separate the values, so a condition on a label with one cannot be written. The question is then shown.
        if key in choices and not any("," in label for label in labels):
            condition = {"visibleWhen": "choice-selected", "whenTagName": key, "whenChoiceValue": ",".join(labels)}
            view = SubElement(view, "View", condition)
    SubElement(view, "Header", value=question.prompt or question.key)
    (tag, label_tag), target = CONTROLS[question.kind], object_name("text", layout)
    if question.kind == "ranking":
        SubElement(view, "List", name=(target := list_name(question, layout)), value=f"${CANDIDATES}")
    control = SubElement(view, tag, name=question.key if layout.answer_key == ANSWERS else QUESTION, toName=target)
    if tag == "Choices":
        control.set("choice", "single" if question.kind == "label" else "multiple")
    if tag == "TextArea":
        control.attrib |= {"maxSubmissions": "1", "editable": "true"}
    if question.is_required and not question.when and question.kind in ("label", "text"):
        control.set("required", "true")
    for label in question.labels:
        SubElement(control, label_tag, value=label)
