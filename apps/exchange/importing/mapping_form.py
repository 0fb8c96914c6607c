"""The part of a preview's form that says what a file's columns are, and answers its doubts.

Every control shows the value in force, but only what the person changed counts as said. The rest is proposed anew each
time, so one change never freezes the other guesses.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields, replace
from itertools import islice
from typing import Any

from django import forms
from django.core import signing
from django.http import QueryDict

from apps.exchange.importing.role_table import AMONG_GUESSES, SPLIT, Overruling, RoleTable, runs_of
from apps.formats import values
from apps.formats.doubts import Choice, Doubt
from apps.formats.mapping.choices import SHORTHANDS, Mapping, Role, for_question
from apps.formats.mapping.grid import TableGrid
from apps.formats.mapping.proposal import Proposal
from apps.formats.records import FormatError

Options = dict[str, Any]
CHANGED = "The preview had not caught up with the last change, so nothing was imported. Check it, and import again."
_PROPOSED = "proposed-"  # prefix of the hidden fields that hold what a control showed without being told to
_MAY_BE_NONE: Options = {"missing": [], "label_separator": "", "void": []}  # what emptying the control says
_OF_ONE_SHEET = {each.name for each in fields(Mapping)}
_NAMING_COLUMNS = {"columns", "annotator_columns", "void", *SHORTHANDS}
_SALT = "import-choice"


class ListField(forms.CharField):
    """Names with commas between them or, in a textarea, one to a line."""

    def __init__(self, *, lines: bool = False, **more: Any) -> None:
        self.separator = "\n" if lines else ", "
        super().__init__(required=False, widget=forms.Textarea({"rows": 2}) if lines else None, **more)

    def clean(self, value: Any) -> list[str]:
        return [each.strip() for each in super().clean(value).split(self.separator[0]) if each.strip()]


class MappingForm(forms.Form):
    """Call `settle`, import with what it returns, and include exchange/_doubt.html and exchange/_mapping.html.

    A subclass's fields are named as the options that they set.
    """

    sheet = forms.CharField(required=False, widget=forms.Select, strip=False)
    header_line = forms.IntegerField(label="Header line", min_value=1, max_value=10**9, required=False)
    header_rows = forms.IntegerField(
        label="Header rows", min_value=0, max_value=10**9, required=False, help_text="0 where there is no header."
    )

    def __init__(self, data: QueryDict, roles: dict[str, str], *, earlier: Options | None = None) -> None:
        """`roles` has a title for each. `earlier` is a failed import's options, to start from in place of `data`."""
        self._sent = QueryDict() if "start-again" in data else data
        super().__init__(self._sent)
        self._roles, self._earlier = roles, earlier
        self._said: Options = {}
        self._said_roles: dict[str, str] = {}
        self._made: dict[str, Choice] = {}  # by token
        self._asked: dict[str, str] = {}  # the question that each answered
        self._proposed: dict[str, str] = {}
        self._held: dict[str, str] = {}  # the said roles that only one column can have
        self._check = ""
        self.proposal: Proposal | None = None
        self.doubt: Doubt | None = None
        self.overruled: dict[str, Overruling] = {}  # by column
        self.problem = ""  # why no mapping can be proposed

    def settle(self, propose: Callable[[Options], Proposal | None]) -> Options:
        """The options that read the file as the page shows it. `propose` may guess, and may raise FormatError."""
        self.is_valid()
        self._take_controls()
        self._take_choices()
        given = self._with_choices()
        # First without any column's name, since another header or encoding may have changed the names.
        plain = {name: value for name, value in given.items() if name not in _NAMING_COLUMNS}
        self._propose(propose, plain)
        if self.proposal is None and given != plain:
            self._propose(propose, plain := given)  # a named column may be what shows that it is a table
        if self.proposal:
            self._release_moved_roles(self.proposal)
            given = self._with_roles(self._with_choices(), self.proposal)
            shared = _shared_roles(self.proposal)
            self._held = {name: role for name, role in given.get("columns", {}).items() if role not in shared}
        if given != plain:
            self._propose(propose, given)
        options = given
        if self.proposal and not self.problem:
            # An import makes no guesses of its own, so it is told these.
            options = given | (self.proposal.mapping.said() if self.proposal.guessed else {})
            options |= {"sheet": self.proposal.sheet} if self.proposal.sheet else {}
        self._show(options)
        return options

    def _propose(self, propose: Callable[[Options], Proposal | None], given: Options) -> None:
        self.doubt, self.problem = None, ""
        try:
            self.proposal = propose(given)
            self.doubt = self.proposal.doubt if self.proposal else None
        except FormatError as error:
            self.doubt, self.problem = error if isinstance(error, Doubt) else None, str(error)
            if self.proposal:
                # The table stays, so that the role at fault can be changed.
                self.proposal = replace(self.proposal, roles=self.proposal.roles | given.get("columns", {}))

    def _take_controls(self) -> None:
        if self._earlier is not None:
            self._said = {name: value for name, value in self._earlier.items() if _is_set(name, value)}
            self._said_roles = self._said.pop("columns", {})
            self._said = {name: value for name, value in self._said.items() if name in self.fields}
            return
        for name, value in self.cleaned_data.items():
            proposed = self._sent.get(_PROPOSED + name, "")
            if name not in self._sent and not isinstance(value, bool):
                continue  # its control was not on the page
            if self._sent.get(name, "").replace("\r\n", "\n") == proposed.replace("\r\n", "\n"):
                continue
            if value is None or (value in ("", []) and name not in _MAY_BE_NONE):
                continue
            self._said[name] = value
        sent = _sent_roles(self._sent, "column")
        said = {name: role for name, role in sent.items() if role in self._roles or role == SPLIT}
        # Naming one more coder beside the guessed ones adds to them. Alone, it would take their place.
        beside = {role + AMONG_GUESSES: role for role in said.values()}
        self._said_roles = said | {name: beside[role] for name, role in sent.items() if role in beside}

    def _take_choices(self) -> None:
        pressed = self._sent.get("choose")
        for token in [*self._sent.getlist("chosen"), pressed]:
            if token and token not in self._sent.getlist("take-back"):
                with suppress(signing.BadSignature):
                    self._asked[token], *choice_made = signing.Signer(salt=_SALT).unsign_object(token)
                    self._made[token] = Choice(*choice_made)
        if choice := self._made.get(pressed or ""):
            # The latest word counts: a choice overrules the controls now, and a control overrules it afterwards.
            for name in choice.options.keys() & self._said.keys():
                self._said[name] = choice.added_to(self._said)[name]
            for name in _roles_in(choice.options):
                self._said_roles.pop(name, None)
        if len({self._sent[name] for name in ("sheet", "for-sheet") if name in self._sent}) > 1:
            self._said = {name: value for name, value in self._said.items() if name not in _OF_ONE_SHEET}
            self._said_roles = {}
            self._made = {key: each for key, each in self._made.items() if _OF_ONE_SHEET.isdisjoint(each.options)}

    def _with_choices(self) -> Options:
        self._made = {token: each for token, each in self._made.items() if self._still_holds(each)}
        given: Options = {}
        for choice in self._made.values():
            given = choice.added_to(given)
        return given | self._said

    def _still_holds(self, choice: Choice) -> bool:
        if any(self._said_roles.get(name, role) != role for name, role in _roles_in(choice.options).items()):
            return False
        touched = {name: value for name, value in self._said.items() if name in choice.options}
        return all(choice.added_to(touched)[name] == value for name, value in touched.items())

    def _release_moved_roles(self, proposal: Proposal) -> None:
        """A role that only one column can have leaves the column that held it when it is given to another."""
        held = _sent_roles(self._sent, "held")
        given = {role for name, role in self._said_roles.items() if held.get(name) != role}
        moved = given - _shared_roles(proposal)
        released = {name for name, role in held.items() if role in moved and self._said_roles.get(name, role) == role}
        self._said_roles = {name: role for name, role in self._said_roles.items() if name not in released}
        self._made = {key: each for key, each in self._made.items() if released.isdisjoint(_roles_in(each.options))}

    def _with_roles(self, given: Options, proposal: Proposal) -> Options:
        """With the roles of the columns that the file has, all under `columns`."""
        runs, present = runs_of(proposal.columns), set(proposal.columns)
        shorthands = {name: role for name, role in _roles_in(self._said).items() if name in present}
        self._said_roles = shorthands | self._said_roles
        if self._earlier is not None:
            self._said_roles = _fewest(self._said_roles, proposal)
        self._said_roles = {name: role for name, role in self._said_roles.items() if name in present or name in runs}
        self._said = _without_shorthands(self._said)
        roles = _roles_in({name: value for name, value in given.items() if name in self._chosen_options()})
        for run, role in self._said_roles.items():
            if run in runs and role != SPLIT:
                roles |= dict.fromkeys(runs[run], role)
        roles |= {name: role for name, role in self._said_roles.items() if name in present and role != SPLIT}
        return _without_shorthands(given) | ({"columns": roles} if roles else {})

    def _chosen_options(self) -> set[str]:
        return {name for each in self._made.values() for name in each.options}

    def _show(self, options: Options) -> None:
        """Put the values in force into the controls."""
        proposed = _in_force(self.proposal) if self.proposal else {}
        in_force = _without_shorthands(proposed) | options
        read_so = [sorted(_mapping_of(in_force).items()), self.proposal and self.proposal.roles, options.get("sheet")]
        self._check = values.digest(repr(read_so))
        self.data = {}
        for name, control in self.fields.items():
            text = self._sent.get(name, "") if name in self.errors else _as_text(control, in_force.get(name))
            self.data[name] = text
            if name not in self._said and name not in self.errors and text:
                self._proposed[name] = text
            elif name in self._said and not text:
                self._proposed[name] = "something"  # so that the blank is taken as said again

    def is_used(self, name: str) -> bool:
        """Whether a control has something to show, and so must be on the page."""
        return bool(name in self._said or self.data[name])

    def needs_a_look(self, name: str) -> bool:
        """Whether a control holds anything but the usual."""
        return self.is_used(name) and not (name.startswith("header_") and self.data[name] == "1")

    @property
    def is_as_shown(self) -> bool:
        """False if the form was sent before the page could show what a change leads to."""
        return self._sent.get("shown", self._check) == self._check

    @property
    def has_changes(self) -> bool:
        return bool(self._said_roles or self._made or self._said.keys() & _OF_ONE_SHEET)

    def hidden_state(self) -> list[tuple[str, str]]:
        """What the next request needs to tell the said from the proposed."""
        state = [(_PROPOSED + name, text) for name, text in self._proposed.items()]
        state += [("held", f"{name}={role}") for name, role in islice(self._held.items(), len(self._roles))]
        return [*state, ("for-sheet", self.data["sheet"]), ("shown", self._check)]

    def table(self) -> RoleTable | None:
        if self.proposal is None or not self.proposal.columns:
            return None
        is_plain = [self.proposal.roles.get(name) for name in self.proposal.columns] == [Role.TEXT]
        if is_plain and not (self.proposal.guessed or self.proposal.source or self.has_changes):
            return None  # one column of texts leaves nothing to choose
        page = self._sent.get("page", "")
        number = int(page[:9]) if page.isdecimal() else 0
        return RoleTable(self.proposal, self._roles, self._said_roles, number, self.overruled)

    def offered_choices(self) -> list[tuple[str, Choice]]:
        """The answers to the doubt, each with its token. It is signed, since its options are not checked again."""
        signer = signing.Signer(salt=_SALT)
        about = _shortened(self.doubt.question) if self.doubt else ""
        return [
            (signer.sign_object([about, each.title, each.options], compress=True), each)
            for each in (self.doubt.choices if self.doubt else ())
        ]

    def made_choices(self) -> list[tuple[str, str, Choice]]:
        """Each with its token and the question that it answered."""
        return [(token, self._asked[token], choice) for token, choice in self._made.items()]


def _in_force(proposal: Proposal) -> Options:
    """The mapping, with what follows from the file or from its being a known export."""
    found, options = proposal.assignment, {}
    if found:
        options = {name: value for name, value in found.options.said().items() if name in _MAY_BE_NONE}
    if found and isinstance(found.grid, TableGrid):
        options |= {"header_line": found.grid.table.header.line, "header_rows": found.grid.table.header.rows}
    return options | proposal.mapping.said()


def _sent_roles(sent: QueryDict, key: str) -> dict[str, str]:
    return {name: role for name, _, role in (each.rpartition("=") for each in sent.getlist(key)) if name}


def _shared_roles(proposal: Proposal) -> set[str]:
    """Those that several columns can have at once."""
    if not (found := proposal.assignment):
        return {Role.METADATA, Role.IGNORED}
    of_one = {for_question(role, key) for role in (Role.INDICATOR, Role.OWN_ANSWER) for key in found.options.questions}
    return of_one.union(found.scheme.several)


def _is_set(name: str, value: Any) -> bool:
    return bool(value) or (value is not None and name in (*_MAY_BE_NONE, "header_rows"))


def _mapping_of(options: Options) -> Options:
    return {name: value for name, value in options.items() if name in _OF_ONE_SHEET}


def _roles_in(options: Options) -> dict[str, str]:
    roles = {options[name]: str(role) for name, role in reversed(SHORTHANDS.items()) if options.get(name)}
    return (
        roles | dict.fromkeys(options.get("annotator_columns", ()), str(Role.OWN_ANSWER)) | options.get("columns", {})
    )


def _without_shorthands(options: Options) -> Options:
    return {name: value for name, value in options.items() if name not in (*SHORTHANDS, "annotator_columns", "columns")}


def _fewest(roles: dict[str, str], proposal: Proposal) -> dict[str, str]:
    """An import's options may name every column. Kept are those that differ from the proposal, with their like."""
    changed = {role for name, role in roles.items() if proposal.roles.get(name) != role} - {Role.METADATA, Role.IGNORED}
    kept = {name: role for name, role in roles.items() if role in changed or proposal.roles.get(name) != role}
    for run, names in runs_of(proposal.columns).items():
        if len({kept.get(name) for name in names}) == 1 and names[0] in kept:
            kept[run] = [kept.pop(name) for name in names][-1]
    return kept


def _as_text(control: forms.Field, value: Any) -> str:
    """As the browser sends it back."""
    if isinstance(control, forms.BooleanField):
        return "on" if value else ""
    if isinstance(control, ListField):
        return control.separator.join(value or ())
    return "" if value is None else str(value)


def _shortened(question: str) -> str:
    return question if len(question) <= 200 else f"{question[:200]}…"
