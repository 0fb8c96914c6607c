"""Which columns answer which of a project's several questions. With none yet, each gives its name to a new one."""

import re
from collections import defaultdict
from collections.abc import Sequence

from apps.formats import questions
from apps.formats.columns import ANNOTATOR
from apps.formats.doubts import Choice, Doubt
from apps.formats.mapping import column_names, finding_indicators, guessing, indicators
from apps.formats.mapping.assigning import WHOLE
from apps.formats.mapping.choices import Role, for_question
from apps.formats.mapping.column_names import is_named
from apps.formats.mapping.draft import Draft, as_metadata
from apps.formats.mapping.grid import ObjectGrid
from apps.formats.records import ANSWERS, FormatError, ReadQuestion
from apps.formats.values import folded, listed, shown

_NO_CODERS = (column_names.MODEL, column_names.NOT_A_CODER, column_names.NOTE, column_names.ID)


def _all(draft: Draft) -> list[ReadQuestion]:
    return list(draft.options.questions.values())


def _unanswered(draft: Draft) -> list[ReadQuestion]:
    return [each for each in _all(draft) if each.key not in draft.assignment.asks.values()]


def _give(draft: Draft, columns: Sequence[str], role: str, key: str) -> None:
    draft.assignment.roles |= dict.fromkeys(columns, role)
    draft.assignment.asks |= dict.fromkeys(columns, key)


def _holds_labels(draft: Draft, columns: Sequence[str], question: ReadQuestion) -> bool:
    cells = [cell for column in columns for cell in guessing.filled(column, draft.grid.head)]
    return guessing.share_of_labels(cells, question.labels) >= 0.8


def read_export(draft: Draft) -> None:
    """Our own table has each question's key after a colon."""
    found = draft.assignment
    for column in draft.grid.columns:
        start, _, key = column.rpartition(":")
        if column not in found.said and (start == "final" or start.startswith(ANNOTATOR)):
            question = questions.named(key, _all(draft))
            _give(
                draft, [column], Role.FINAL if start == "final" else Role.OWN_ANSWER, question.key if question else key
            )


def find_by_name(draft: Draft) -> None:
    found = draft.assignment
    for column in found.free:
        if question := questions.named(column, _unanswered(draft)):
            _give(draft, [column], Role.ANSWER, question.key)
    _find_groups(draft)


def _find_groups(draft: Draft) -> None:
    """Of columns that hold 0 and 1."""
    found, grid = draft.assignment, draft.grid
    said = [column for column in found.having(Role.INDICATOR) if column not in found.asks]
    among = [column for column in grid.columns if column in said or column not in found.roles]
    groups = indicators.groups_in(among, grid.head) if said or indicators.groups_in(among, grid.sample) else {}
    grouped = {column for name, group in groups.items() if name for column in group}
    ticked = {*said, *groups.pop("", ())} - grouped
    plain = [column for column in among if column in ticked]
    unknown: dict[str, list[str]] = {}
    for name, group in groups.items():
        if question := _question_of_group(draft, name, group):
            _give(draft, group, Role.INDICATOR, question.key)
        else:
            unknown[name] = group
    # With no prefix to tie them together, only the labels tell.
    for question in _unanswered(draft):
        own = [each for each in plain if each not in found.asks and questions.knows(question, [each])]
        if question.kind in questions.LABELLED and len(own) > 1:
            _give(draft, own, Role.INDICATOR, question.key)
    _find_coders(draft)  # whose answers may be 0 and 1 too
    for name, group in (unknown | {"": plain}).items():
        left = [each for each in group if each not in found.asks and (each in said or each not in found.roles)]
        if chosen := [each for each in left if each in said]:
            _settle_group(draft, name, chosen, is_said=True)
        elif len(left := finding_indicators.without_facts(draft, left)) > 1:
            _settle_group(draft, name, left, is_said=False)


def _question_of_group(draft: Draft, name: str, group: list[str]) -> ReadQuestion | None:
    among = [each for each in _unanswered(draft) if each.kind in questions.LABELLED]
    labels = indicators.labels_of(group).values()
    if question := questions.named(name, among):
        are_coders = _holds_labels(draft, group, question) and not questions.knows(question, labels)
        return None if are_coders else question
    fitting = [each for each in among if questions.knows(each, labels)]
    return fitting[0] if len(fitting) == 1 else None


def _settle_group(draft: Draft, name: str, group: list[str], *, is_said: bool) -> None:
    """A group that no question's name or labels claim."""
    if not _all(draft):
        if not (is_said or draft.names_rater):
            if not name and set(indicators.marks_per_row(group, draft.grid.head)) != {1}:
                return
            roles = dict.fromkeys(group, Role.INDICATOR.value)
            question = f"the columns {listed(group)} hold only 0 and 1."
            draft.guess_or_ask(question, roles, as_metadata(group), title="Each is a label")
        _give(draft, group, Role.INDICATOR, name or "labels")
        return
    among = [each for each in _unanswered(draft) if each.kind in questions.LABELLED]
    if is_said and len(among) == 1:
        _give(draft, group, Role.INDICATOR, among[0].key)
    elif is_said or (name and draft.names_rater and among):
        raise _which(draft, group, Role.INDICATOR, among)
    elif name and draft.names_rater:  # as metadata, someone's answers would be shown to annotators
        draft.assignment.roles |= dict.fromkeys(group, Role.IGNORED)
        draft.remarks.append((f"columns not kept, since no question asks for them ({listed(group)})", len(group)))


def _which(draft: Draft, columns: list[str], role: str, among: list[ReadQuestion]) -> Doubt:
    subject = (
        f"the column {shown(columns[0])} answers" if len(columns) == 1 else f"the columns {listed(columns)} answer"
    )
    found = draft.assignment
    # The next file's column of that name may answer another question, so this is not put in the mapping.
    is_all = not found.asks and columns == found.having(Role.ANSWER, Role.FINAL, Role.OWN_ANSWER)
    unnamed = {"label_column": ""} if role == Role.ANSWER and draft.given.label_column else {}
    choices = [
        Choice(
            f"The question {shown(each.key)}",
            {"question": each.key}
            if is_all and each.kind in (*questions.LABELLED, "spans")
            else {"columns": dict.fromkeys(columns, for_question(role, each.key)), **unnamed},
        )
        for each in among
    ]
    none = Choice("None, so leave that out", {"columns": dict.fromkeys(columns, Role.IGNORED.value), **unnamed})
    return draft.doubt(f"neither names nor labels tell which question {subject}.", [*choices, none])


def coder_in(column: str, key: str) -> str:
    """The rest of a name such as ana_tone or tone.ana. Empty if it is no such name."""
    own = re.escape(key)
    found = re.fullmatch(rf"(.+?)[\W_]+{own}|{own}[\W_]+(.+?)[\])]?", column.strip(), re.IGNORECASE)
    return found[1] or found[2] if found else ""


def _find_coders(draft: Draft) -> None:
    """In a file with a column for each coder and question."""
    found, coders = draft.assignment, dict[str, str]()
    for question in sorted(_all(draft), key=lambda each: -len(each.key)):
        own = {
            column: name for column in found.free if column not in coders and (name := coder_in(column, question.key))
        }
        for column, name in own.items():
            if question.labels and not _holds_labels(draft, [column], question):
                continue
            if is_named(name, column_names.FINAL):
                _give(draft, [column], Role.FINAL, question.key)
            elif not draft.names_rater and len(own) > 1 and not any(is_named(name, each) for each in _NO_CODERS):
                coders[column] = for_question(Role.OWN_ANSWER, question.key)
    if coders:
        doubt = f"the columns {listed(coders)} are each named after a question and something else."
        draft.guess_or_ask(doubt, coders, as_metadata(list(coders)), title="Each is one coder’s answer to it")


def find_by_content(draft: Draft) -> None:
    """Only a file that names its raters is sure to hold answers."""
    found, rows, rater = draft.assignment, draft.grid.head, draft.assignment.one(Role.ANNOTATOR)
    among = [each for each in found.answers_of_export or found.free if each not in found.roles]
    among = [each for each in among if not is_named(each, column_names.ID) and not is_named(each, column_names.MODEL)]
    if not _all(draft):
        roles = {each: str(Role.ANSWER) for each in among if rater and _is_answer(draft, each, rater)}
    else:
        roles = {}
        for question in (each for each in _unanswered(draft) if each.labels and (rater or draft.options.may_guess)):
            free = [each for each in among if each not in roles]
            judged = [
                it for it in free if rater and _is_answer(draft, it, rater) and _holds_labels(draft, [it], question)
            ]
            if column := judged[0] if len(judged) == 1 else guessing.label_column(free, rows, question.labels):
                roles[column] = for_question(Role.ANSWER, question.key)
    if roles:
        doubt = f"no name says that {listed(roles)} hold{'s' * (len(roles) == 1)} answers."
        draft.guess_or_ask(doubt, roles, as_metadata(list(roles)), title="Each answers a question")


def _is_answer(draft: Draft, column: str, rater: str) -> bool:
    rows = draft.grid.head
    if any(guessing.RESULT.match(row[column]) for row in rows):
        return True
    if column_names.is_note(column) or is_named(column, column_names.ANSWER):
        return bool(guessing.filled(column, rows))
    return guessing.is_judgment(column, rows, draft.item, rater) and not is_named(column, column_names.NOT_A_CODER)


def name_the_rest(draft: Draft) -> None:
    """Give a question to each column of answers that has none yet."""
    found = draft.assignment

    def without_one(role: str) -> list[str]:
        return [column for column in found.having(role) if column not in found.asks]

    for column in without_one(Role.ANSWER):
        if isinstance(draft.grid, ObjectGrid) and folded(column) == ANSWERS:
            found.asks[column] = WHOLE
        elif question := questions.named(column, _all(draft)):
            found.asks[column] = question.key
    for column in without_one(Role.OWN_ANSWER):
        if keys := [each.key for each in _all(draft) if coder_in(column, each.key)]:
            found.asks[column] = max(keys, key=len)
    for column in without_one(Role.ANSWER):
        _name(draft, [column], Role.ANSWER, _unanswered(draft), new=column)
    if coders := without_one(Role.OWN_ANSWER):
        _name(draft, coders, Role.OWN_ANSWER, _all(draft), new="label")
    for column in without_one(Role.FINAL):
        keys = list(dict.fromkeys(found.asks.values()))
        among = [each for each in _all(draft) if each.key in keys] or _all(draft)
        _name(draft, [column], Role.FINAL, among, new=keys[0] if len(keys) == 1 else column)
    _check(draft)


def _name(draft: Draft, columns: list[str], role: str, among: list[ReadQuestion], *, new: str) -> None:
    if not _all(draft):
        _give(draft, columns, role, new)
        return
    cells = [cell for column in columns for cell in guessing.filled(column, draft.grid.head)]
    has_spans = any('"start"' in cell for cell in cells)
    fitting = [each for each in among if each.kind in (["spans"] if has_spans else questions.LABELLED)] or among
    known = [each for each in fitting if _holds_labels(draft, columns, each)]
    if len(fitting := known or fitting) != 1 and cells and not draft.options.ignore_answers:
        raise _which(draft, columns, role, fitting)
    _give(draft, columns, role, (fitting or _all(draft))[0].key)


def _check(draft: Draft) -> None:
    found, roles = draft.assignment, defaultdict[str, list[str]](list)
    for column, key in found.asks.items():
        roles[key].append(found.roles[column])
    for key, own in roles.items():
        sources = own.count(Role.ANSWER) + (Role.INDICATOR in own) + (Role.FINAL in own and not draft.names_rater)
        if sources > 1 or own.count(Role.FINAL) > 1:
            columns = listed(column for column, each in found.asks.items() if each == key)
            raise FormatError(f"The question {shown(key)} is answered more than once, by {columns}. Check --column.")
        question = draft.options.questions.get(key)
        if Role.INDICATOR in own and question and question.kind not in questions.LABELLED:
            raise FormatError(f"The question {shown(key)} is not answered by ticking labels. Check --column.")
