"""Maps the annotator names in a file to users. A matching name alone never puts work under someone's login."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from apps.corpus.models import Item
from apps.exchange.importing.attaching import names_in
from apps.exchange.importing.options import ImportOptions
from apps.exchange.importing.spool import Spool
from apps.jobs.running import JobRefused
from apps.people.access import is_administrator
from apps.people.models import User
from apps.projects import names
from apps.projects.models import Member, Project, Role


def namesake_of(name: str) -> str:
    """The placeholder for someone who only shares a login's name. No login can take it, since it has a space."""
    return f"{name[:139]} (imported)"


@dataclass
class Annotators:
    usernames: dict[str, str] = field(default_factory=dict)  # by name in the file; any other name is a placeholder's
    in_doubt: list[str] = field(default_factory=list)  # names that match a login, and may be someone else's
    in_file: set[str] = field(default_factory=set)

    def ids(self, wanted: Iterable[str]) -> dict[str, int]:
        """User ids by name in the file. Call inside the transaction that writes their work."""
        usernames = {name: self.usernames.get(name, name) for name in wanted}
        found = names.users_named(usernames.values())
        return {name: found[username] for name, username in usernames.items()}

    def remark(self, name: str) -> str:
        if (username := self.usernames[name]) == name:
            return f"“{name}” in the file is the login of that name."
        if username == namesake_of(name):
            return f"“{name}” in the file is kept apart from the login, as “{username}”."
        return f"“{name}” in the file is “{username}” here."

    def remarks(self) -> list[str]:
        spellings = defaultdict(list)
        for name in sorted(self.in_file):
            spellings[name.casefold()].append(f"“{name}”")
        case_clashes = [
            f"{' and '.join(each)} differ only in case, and count as different annotators. If they are one person, "
            "undo the import and correct the file."
            for each in spellings.values()
            if len(each) > 1
        ]
        return [*case_clashes, *(self.remark(name) for name in sorted(self.usernames))]

    def refuse_doubts(self, options: ImportOptions) -> None:
        if not self.in_doubt:
            return
        listed, confirmed = ", ".join(f"“{name}”" for name in self.in_doubt), [*options.logins, *self.in_doubt]
        question, whose = "a login has that name. Is it the same person?", "that login"
        if len(self.in_doubt) > 1:
            question, whose = "logins have those names. Are they the same people?", "those logins"
        raise JobRefused(
            f"Nothing was imported: the file names {listed}, and {question}",
            details=["Where it is someone else, say so with --namesakes."],
            remedy={
                "title": f"Import it as the work of {whose}",
                "flag": f"--logins {','.join(confirmed)}",
                "arguments": {"logins": confirmed},
            },
        )


def identify(actor: User, project: Project, spool: Spool, options: ImportOptions) -> Annotators:
    result = Annotators(in_file=spool.names)
    if not spool.names:
        return result
    logins = spool.names.intersection(User.objects.filter(kind=User.Kind.PERSON).values_list("username", flat=True))
    aliases = names.aliases(project, spool.names)
    candidates: dict[str, list[str]] = {}
    for name in sorted(logins | aliases.keys()):
        alias = aliases.get(name)
        # A removed person's name is free, and a newcomer may have taken it.
        removed = [alias.username] if alias and alias.kind == User.Kind.REMOVED else []
        if name in logins and name in options.namesakes:
            result.usernames[name] = namesake_of(name)
        elif name in logins and name in options.logins:
            result.usernames[name] = name
        elif alias and not (removed and name in logins):
            result.usernames[name] = alias.username
        else:
            candidates[name] = [name, namesake_of(name), *removed]
    for name, left in _candidates_with_stored_work(actor, project, spool, candidates).items():
        if left:
            result.usernames[name] = left[0]
        else:
            result.in_doubt.append(name)
    return result


def _candidates_with_stored_work(
    actor: User, project: Project, spool: Spool, candidates: dict[str, list[str]]
) -> dict[str, list[str]]:
    """For each name, the candidates who have worked here on every item that the file names them on.

    So an export of this Doubleread, or a file that was imported before, raises no question. Only projects that the
    actor manages count, or the reply would tell who has read what in the others.
    """
    managed = Project.objects.all()
    if not is_administrator(actor):
        managed = managed.filter(pk__in=Member.objects.filter(user=actor, role=Role.MANAGER).values("project"))
    project_ids = [project.pk, *managed.values_list("pk", flat=True)] if candidates else []
    for chunk in spool.chunks():
        if not any(candidates.values()):
            break
        named = [(name, record) for record in chunk for name in names_in(record) if candidates.get(name)]
        found = Item.objects.filter(project__in=project_ids, key__in={record.id for _, record in named})
        items = {pk: (key, _without_spaces(text)) for pk, key, text in found.values_list("pk", "key", "text")}
        stored = {
            (username, *items[item])
            for work in names.WORK
            if hasattr(work.model, "item")
            for item, username in work.model.objects.filter(item__in=items).values_list(
                "item", f"{work.author}__username"
            )
        }
        for name, record in named:
            text = _without_spaces(record.text)
            candidates[name] = [each for each in candidates[name] if (each, record.id, text) in stored]
    return candidates


def _without_spaces(text: str) -> str:
    """Some formats change the spacing."""
    return "".join(text.split())
