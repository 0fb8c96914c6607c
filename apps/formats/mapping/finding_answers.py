"""Which columns say who answered and what, where their names do not tell."""

from apps.core.wording import joined
from apps.formats.doubts import Choice
from apps.formats.mapping import guessing, indicators, label_lists
from apps.formats.mapping.choices import RESERVED, Mapping, Role
from apps.formats.mapping.draft import MOST_CHOICES, Draft, as_options
from apps.formats.mapping.grid import ObjectGrid
from apps.formats.records import FormatError
from apps.formats.values import folded, listed, shown


def find_rater(draft: Draft) -> None:
    """In a file with a row for each judgment."""
    found, grid = draft.assignment, draft.grid
    if draft.names_rater or found.having(Role.OWN_ANSWER, RESERVED):
        _refuse_transposed(draft, found.one(Role.ANNOTATOR))
        return
    for column in found.free:
        if guessing.is_named(column, guessing.RATER):
            others = [each for each in found.free if each != column]
            item = draft.item or guessing.prose_columns(others, grid.head)[:1]
            if not item or guessing.repeats_items(grid, item, column):
                _refuse_transposed(draft, column)
                found.roles[column] = Role.ANNOTATOR
                return
    for column in found.free:
        if guessing.is_named(column, guessing.PERSON):
            others = [each for each in found.free if each != column]
            item = draft.item or guessing.prose_columns(others, grid.head)[:1]
            if not item and draft.options.needs_coders:
                item = list(filter(None, [guessing.id_column(others, grid.head, [], column)]))
            if not item or guessing.share_repeated(grid.head, item, column) < 0.3:
                continue
            if draft.has_answers or any(guessing.is_judgment(each, grid.head, item, column) for each in others):
                draft.guess_or_ask(
                    f"the same item is on several rows, each with another {shown(column)}.",
                    {column: Role.ANNOTATOR},
                    Choice("Each row is an item of its own", {"columns": {column: Role.METADATA.value}}),
                    title=f"{shown(column)} says who answered",
                )
                return


def _refuse_transposed(draft: Draft, rater: str | None) -> None:
    """Textbooks print a row for each coder and a column for each item."""
    rows, found = draft.grid.sample, draft.assignment
    if not rater or draft.item or draft.has_answers or found.said or len(found.free) < 4:
        return
    if 1 < len(rows) == len({row[rater] for row in rows}) and not guessing.prose_columns(found.free, rows):
        raise FormatError(
            f"{draft.grid.place}the table seems to have a row for each coder and a column for each item. Transpose it, "
            "as a spreadsheet’s Paste Special does. If it is not so, name the items’ column with --id-column."
        )


def find_spans(draft: Draft) -> None:
    """In a table of spaCy's examples, as a data frame saves them."""
    found, grid = draft.assignment, draft.grid
    if draft.options.answer_key == "spans" and not draft.has_answers and not isinstance(grid, ObjectGrid):
        named = [each for each in found.free if folded(each) in ("entities", "ents", "annotations", "annotation")]
        found.propose({each: Role.ANSWER for each in named if any(_holds_spans(row[each]) for row in grid.sample)})


def _holds_spans(cell: str) -> bool:
    match label_lists.structure_in(cell):
        case [[int(), int(), str()], *_] | {"entities": [[int(), int(), str()], *_]}:
            return True
        case [{"start": int(), "end": int(), "label": str()}, *_]:
            return True
    return False


def find_indicators(draft: Draft) -> None:
    found, options = draft.assignment, draft.options
    if options.answer_key not in ("label", "labels") or found.having(Role.ANSWER, Role.OWN_ANSWER, Role.FINAL):
        return
    said = found.having(Role.INDICATOR)
    candidates = [*found.free, *said]
    if not indicators.groups_in(candidates, draft.grid.sample) and not options.layer:
        return
    rows = draft.grid.head
    groups = indicators.groups_in(candidates, rows)
    draft.questions = [name for name in groups if name] if len(groups) > 1 else []
    if chosen := said or _choose_indicators(draft, groups):
        found.roles |= dict.fromkeys(chosen, Role.INDICATOR)
        if draft.names_rater:  # as metadata, the answers to other questions would be shown to annotators
            found.propose({column: Role.IGNORED for name, group in groups.items() if name for column in group})


def _choose_indicators(draft: Draft, groups: dict[str, list[str]]) -> list[str]:
    """Those that surely hold the answer. Others are guessed or asked about."""
    options, rows = draft.options, draft.grid.head
    if options.layer:
        named = [
            group
            for name, group in groups.items()
            if folded(options.layer) in (folded(name), folded(name).removeprefix("answer."))
        ]
        if not named:
            there = listed(filter(None, groups)) or "none"
            raise FormatError(
                f"The file answers no question {shown(options.layer)}, which --layer names. It has {there}."
            )
        return named[0]
    known = set(map(folded, options.labels))
    for name, group in groups.items():
        labels = indicators.labels_of(group, options.labels)
        matching = [column for column in group if folded(labels[column]) in known]
        if len(matching) >= min(2, len(known) or 2):
            return (
                group
                if name
                else [
                    *matching,
                    *(c for c in draft.assignment.free if folded(c) in known and not any(row[c] for row in rows)),
                ]
            )
    most = {name: max(indicators.marks_per_row(group, rows), default=0) for name, group in groups.items()}
    fitting = {
        name: group
        for name, group in groups.items()
        if len(group) > 1 and (options.answer_key == "labels" or most[name] == 1 or (draft.names_rater and name))
    }
    if draft.names_rater and len(fitting) == 1:
        return next(iter(fitting.values()))
    if options.answer_key == "label" and not draft.names_rater:  # is_reply and is_quote exclude each other too
        fitting = {name: group for name, group in fitting.items() if min(indicators.marks_per_row(group, rows)) == 1}
    if not fitting or (known and not draft.names_rater) or (options.needs_coders and not draft.names_rater):
        return []
    columns = [column for group in fitting.values() for column in group]
    as_metadata = Choice("They are the items’ metadata", {"columns": dict.fromkeys(columns, Role.METADATA.value)})
    if len(fitting) > 1:
        choices = [
            Choice(f"Import {shown(name)}", {"layer": name})
            if name
            else Choice(f"Import {listed(group[:5])}", as_options(dict.fromkeys(group, Role.INDICATOR)))
            for name, group in fitting.items()
        ]
        question = "the columns of 0 and 1 answer several questions, and a project asks one."
        raise draft.doubt(question, [*choices, *([] if draft.names_rater else [as_metadata])])
    question = f"the columns {listed(columns)} hold only 0 and 1."
    draft.guess_or_ask(question, dict.fromkeys(columns, Role.INDICATOR), as_metadata, title="Each is a label")
    return []


def find_coders(draft: Draft) -> None:
    """In a file with a column for each coder."""
    found, options, grid = draft.assignment, draft.options, draft.grid
    if draft.names_rater or found.having(Role.INDICATOR, RESERVED) or not found.free:
        return
    coders = found.having(Role.OWN_ANSWER)
    was_wide = found.inherited is not None and Role.OWN_ANSWER in (
        role for _, _, role in Mapping.of(options.remembered or {}).named()
    )
    has_text = bool(found.having(Role.TEXT) or guessing.prose_columns(found.free, grid.sample))
    is_bare = not has_text and not draft.has_answers
    expected = bool(coders or was_wide or is_bare or options.needs_coders)
    rows = grid.head if expected or options.may_guess else grid.sample
    among = [column for column in grid.columns if column in coders or column not in found.roles]
    sets = guessing.coder_sets(among, rows, options.labels, expected=expected)
    sets = [each for each in sets if not coders or set(each) & set(coders)]
    new = [column for each in sets for column in each if column not in coders]
    if not new:
        return
    roles: dict[str, str] = dict.fromkeys(new, Role.OWN_ANSWER)
    as_metadata = Choice("They are the items’ metadata", {"columns": dict.fromkeys(new, Role.METADATA.value)})
    is_said = any(role == Role.OWN_ANSWER for _, _, role in draft.given.named())
    if is_said:
        return
    if not (options.may_guess or was_wide or is_bare):
        remark = f"columns kept as metadata, although they look like coders’ answers ({listed(roles)})"
        draft.remarks.append((remark, len(roles)))
    elif len(sets) > 1:
        choices = [Choice(f"Import {listed(each)}", as_options(dict.fromkeys(each, Role.OWN_ANSWER))) for each in sets]
        raise draft.doubt(
            "the columns seem to hold coders’ answers to several questions, and a project asks one.",
            [*choices[:MOST_CHOICES], *([] if options.needs_coders else [as_metadata])],
        )
    elif is_bare and not options.may_guess and not was_wide:
        found.roles |= roles
    else:
        roles = dict.fromkeys(coders, Role.OWN_ANSWER) | roles
        question = f"the last file had no coder {joined(map(shown, new[:9]), 'or')}."
        draft.guess_or_ask(question, roles, as_metadata, title="Each is one more coder")
        final = [column for column in found.free if guessing.is_named(column, guessing.FINAL)]
        if len(final) == 1 and not found.having(Role.ANSWER, Role.FINAL):
            codes = {row[column] for row in rows for column in roles}
            if all(row[final[0]] in codes or not row[final[0]] for row in rows):
                draft.guess({final[0]: Role.FINAL})


def find_answer(draft: Draft) -> None:
    found, options, grid = draft.assignment, draft.options, draft.grid
    if draft.has_answers or (options.annotator and found.having(Role.FINAL)):
        return
    if not draft.names_rater:
        if options.may_guess and (column := guessing.label_column(found.free, grid.head, options.labels)):
            draft.guess({column: Role.ANSWER})
        return
    among = found.free
    if found.export and found.export.answers:
        among = [column for column in grid.matching(found.export.answers) if column in among]
    elif isinstance(grid, ObjectGrid) and not found.said and not options.annotator and grid.find("annotator"):
        return  # the native file, in which any line may lack an answer
    item = draft.item
    if not item and (key := guessing.id_column(among, grid.head, [], found.one(Role.ANNOTATOR))):
        item, among = [key], [column for column in among if column != key]
    likely = guessing.answer_columns(among, grid.head, options.labels, item, found.one(Role.ANNOTATOR))
    question = "the file is annotators’ work, but no column is named as their answer."
    if not likely and found.export:
        return  # nobody has answered yet
    if not likely:
        raise FormatError(
            f"{grid.place}{question} The columns are {listed(grid.columns)}. Name it with --label-column."
        )
    choices = [Choice(f"The answer is in {shown(column)}", {"label_column": column}) for column in likely]
    if len(likely) > 1:
        raise draft.doubt(question, choices[:MOST_CHOICES])
    if found.export and found.export.answers:
        found.roles[likely[0]] = Role.ANSWER
    else:
        draft.guess_or_ask(question, {likely[0]: Role.ANSWER}, title=choices[0].title)
