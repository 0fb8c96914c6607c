"""Which columns of 0 and 1 hold the answer, where others may hold facts about the item or the rater."""

from apps.formats import questions
from apps.formats.doubts import Choice, Doubt
from apps.formats.mapping import column_names, guessing, indicators
from apps.formats.mapping.choices import Role
from apps.formats.mapping.column_names import is_named
from apps.formats.mapping.draft import Draft, as_metadata, as_options
from apps.formats.records import FormatError
from apps.formats.values import folded, listed, shown

Groups = dict[str, list[str]]  # as from `indicators.groups_in`
_LEAST_ROWS_PER_RATER = 10  # with fewer, someone may by chance have marked a label always or never


def find_indicators(draft: Draft) -> None:
    found, options = draft.assignment, draft.options
    if options.answer_key not in ("label", "labels") or found.having(Role.ANSWER, Role.OWN_ANSWER, Role.FINAL):
        return
    said = found.having(Role.INDICATOR)
    candidates = [*found.free, *said]
    if not indicators.groups_in(candidates, draft.grid.sample) and not options.layer:
        return
    groups = indicators.groups_in(candidates, draft.grid.head)
    draft.questions = [name for name in groups if name] if len(groups) > 1 else []
    named = said or _of_layer(draft, groups) or _of_key(draft, groups)
    if chosen := named or _of_known_labels(draft, groups) or _by_content(draft, groups):
        found.roles |= dict.fromkeys(chosen, Role.INDICATOR)
        if draft.names_rater:  # as metadata, the answers to other questions would be shown to annotators
            found.propose({column: Role.IGNORED for name, group in groups.items() if name for column in group})


def _of_layer(draft: Draft, groups: Groups) -> list[str]:
    if not (layer := draft.options.layer):
        return []
    for name, group in groups.items():
        if folded(layer) in (folded(name), folded(name).removeprefix("answer.")):
            return group
    there = listed(filter(None, groups)) or "none"
    raise FormatError(f"The file answers no question {shown(layer)}, which --layer names. It has {there}.")


def _of_key(draft: Draft, groups: Groups) -> list[str]:
    options = draft.options
    own = [each for each in options.questions.values() if each.key == options.question != each.kind]
    return next((group for name, group in groups.items() if questions.named(name, own)), [])


def _of_known_labels(draft: Draft, groups: Groups) -> list[str]:
    known = set(map(folded, draft.options.labels))
    fitting = {}
    for name, group in groups.items():
        labels = indicators.labels_of(group, draft.options.labels)
        if sum(folded(label) in known for label in labels.values()) >= (1 if len(known) == 1 else 2):
            # With no prefix to tie them together, only the names tell. A label that nobody marked may be empty.
            empty = (each for each in draft.assignment.free if not any(row[each] for row in draft.grid.head))
            fitting[name] = group if name else [each for each in (*group, *empty) if folded(each) in known]
    if len(fitting) > 1:
        raise _which_group(draft, fitting)
    return next(iter(fitting.values()), [])


def _by_content(draft: Draft, groups: Groups) -> list[str]:
    """Only a file that names its raters is sure to hold answers. In any other, they are guessed or asked about."""
    options = draft.options
    if not draft.names_rater and (options.labels or options.needs_coders):
        return []
    groups = {name: without_facts(draft, group) for name, group in groups.items()}
    fitting = {name: group for name, group in groups.items() if _could_be_answers(draft, name, group)}
    if len(fitting) > 1:
        raise _which_group(draft, fitting)
    columns = next(iter(fitting.values()), [])
    if columns and not draft.names_rater:
        question = f"the columns {listed(columns)} hold only 0 and 1."
        roles = dict.fromkeys(columns, Role.INDICATOR.value)
        draft.guess_or_ask(question, roles, as_metadata(columns), title="Each is a label")
    return columns


def without_facts(draft: Draft, group: list[str]) -> list[str]:
    """Such as is_reply about the item, or native_speaker about the rater."""
    rows, rater = draft.grid.head, draft.assignment.one(Role.ANNOTATOR)
    can_tell_traits = rater and len(rows) >= _LEAST_ROWS_PER_RATER * len({row[rater] for row in rows})

    def is_trait(column: str) -> bool:
        has_both_values = len({row[column] for row in rows}) > 1
        return bool(rater and can_tell_traits and has_both_values and not guessing.varies(column, [rater], rows))

    def is_fact(column: str) -> bool:
        is_disputed = rater and guessing.varies(column, draft.item, rows)
        return is_named(column, column_names.FACT) and "." not in column and not is_disputed

    # Labels too can be named is_toxic and is_spam, and then all of them are.
    are_labels = draft.names_rater and len({column.lower()[:3] for column in group}) == 1
    return [column for column in group if not is_trait(column) and (are_labels or not is_fact(column))]


def _could_be_answers(draft: Draft, name: str, group: list[str]) -> bool:
    if len(group) < 2:
        return False
    rows, takes_several = draft.grid.head, draft.options.answer_key == "labels"
    marks = set(indicators.marks_per_row(group, rows))
    if not draft.names_rater:
        return takes_several or marks == {1}
    has_rival = any(is_named(column, column_names.ANSWER) for column in draft.assignment.free if column not in group)
    if has_rival and name in ("", "is", "has") and not any(guessing.varies(each, draft.item, rows) for each in group):
        return False
    return takes_several or bool(name) or max(marks) == 1


def _which_group(draft: Draft, groups: Groups) -> Doubt:
    choices = [
        Choice(f"Import {shown(name)}", {"layer": name})
        if name
        else Choice(f"Import {listed(group[:5])}", as_options(dict.fromkeys(group, Role.INDICATOR)))
        for name, group in groups.items()
    ]
    question = "the columns of 0 and 1 answer several questions, and a project asks one."
    if draft.names_rater:
        return draft.doubt(question, choices)
    # As in ana_delay, ana_price, bo_delay and bo_price.
    if all(groups) and len({frozenset(indicators.labels_of(group).values()) for group in groups.values()}) == 1:
        question = "several sets of columns mark the same labels. If each is a coder’s, import them one at a time."
        as_work = (Choice(f"Import the work of {shown(name)}", {"layer": name, "annotator": name}) for name in groups)
        choices = [*as_work, *choices]
    return draft.doubt(question, [*choices, as_metadata([column for group in groups.values() for column in group])])
