"""Making an entry from what a person typed or a file said."""

import re

from apps.core.errors import Refused
from apps.formats.gazetteer import EntryRow
from apps.gazetteer.matching import ALWAYS, HINT, NEVER, head_of, name_key
from apps.gazetteer.models import Entry
from apps.projects.models import Project
from apps.questions.label_set import LabelSet

MAX_LENGTH = 300
Identity = tuple[str, str, str]


def identity(entry: Entry) -> Identity:
    return entry.key, entry.label, entry.context


def unsaved(project: Project, text: str, label: str, state: str, context: str = "") -> Entry:
    text, key = " ".join(text.split()), name_key(text)
    return Entry(
        project_id=project.pk,
        text=text,
        key=key,
        head=head_of(key),
        folded=text.casefold(),
        label=label,
        context=context,
        state=state,
    )


def checked(row: EntryRow, labels: LabelSet) -> Entry:
    mode = row.mode.strip().casefold() or HINT
    if mode not in (HINT, ALWAYS, NEVER):
        raise Refused(f"The mode “{row.mode[:40]}” is none of hint, always and never.")
    if max(len(row.text), len(row.context)) > MAX_LENGTH:
        raise Refused(f"A name, and its context words together, can each have up to {MAX_LENGTH} characters.")
    # O is how tagged corpora say "no entity", unless the project has a label of that name.
    any_label = mode == NEVER and row.label in ("O", "*") and row.label not in labels.question.label_names
    if not row.label.strip() and mode != NEVER:
        raise Refused(f"“{row.text[:40]}” has no label. Only a “never” entry can do without one.")
    label = labels.resolve(row.label) if row.label.strip() and not any_label else ""
    context = sorted({word.casefold() for word in re.split(r"[\s,;|，、]+", row.context) if name_key(word)})
    entry = unsaved(labels.question.project, row.text, label, mode, " ".join(context))
    if not entry.key:
        raise Refused("The name is empty.")
    return entry
