"""Tells a username from the ordinary word that it may also be, as in “ask dev” and “the dev split”."""

import re
from collections.abc import Collection
from functools import cached_property

from django.db.models import Q
from django.db.models.functions import Left

from apps.annotation.models import Annotation
from apps.audit.models import Event
from apps.corpus.models import Item
from apps.people.models import User
from apps.projects.models import Member, Project

NAME = "[name]"
_NOUNS = """
    account address adjudicator admin annotator answer author bot comment data default demo dev development document
    entity example expert gold guest human item judge label lead linguist manager model moderator name note other owner
    person post project reader reading reference research researcher review reviewer root sample set span split student
    system tag team test tester text train training user validation word
"""
_VERBS = "answer bill can check judge label mark may note pat read review tag test train use will"
_ORDINARY = {*_NOUNS.split(), *_VERBS.split()}
_ARTICLE = "the|a|an|each|every|any|no|our|your|their|its|another"
_NEARBY = 40
_SHORTEST_NAME = 3
_TEXTS_FOR_WORDS = 2000

# Each is tried on the text just before the name, or on the text just after it.
_ADDRESSED = re.compile(
    r"(@|\b(ask|asked|asking|tell|told|ping|contact|email|message|thank|thanks,?|cc|by|per) )$", re.I
)
_DETERMINED = re.compile(rf"\b({_ARTICLE}) [*_`“\"]*$", re.I)
_BEFORE_A_VERB = re.compile(r"\b(you|we|they|i|it|not|never|always|only|should|must|please|then|don['’]t) $", re.I)
_OBJECT = re.compile(rf" ({_ARTICLE}|it|them|all|both|only|not|be|as)\b")
_HEAD = re.compile(
    r"[*_`”\"]*([ -](splits?|sets?|data|items?|files?|finals?|labels?|texts?|examples?|scores?)\b|\.(jsonl?|csv|txt)\b)"
)
_SPLIT, _AND = "(train|dev|test|validation)", "(, and |, or |, | and | or |/)"
_AFTER_A_SPLIT, _BEFORE_A_SPLIT = re.compile(rf"\b{_SPLIT}{_AND}$", re.I), re.compile(rf"{_AND}{_SPLIT}\b", re.I)


def used_as_nouns(text: str) -> set[str]:
    return set(re.findall(r"\b(?:[Tt]he|[Aa]n?) ([a-z]+)\b", text))


def _is_a_word(name: str, before: str, after: str) -> bool:
    """True only where the context shows it. In doubt, it is taken for a person."""
    if _ADDRESSED.search(before):
        return False
    if _DETERMINED.search(before) or _HEAD.match(after):
        return True
    if re.fullmatch(_SPLIT, name, re.I) and (_AFTER_A_SPLIT.search(before) or _BEFORE_A_SPLIT.match(after)):
        return True
    return name.lower() in _VERBS.split() and bool(_BEFORE_A_VERB.search(before) or _OBJECT.match(after))


def mask_names(text: str, names: Collection[str], words: Collection[str] = ()) -> tuple[str, int]:
    """The text, and how many mentions were replaced. `words` are further names that are also ordinary words."""
    if not names:
        return text, 0
    replaced = 0

    def mask(found: re.Match[str]) -> str:
        nonlocal replaced
        name, (start, end) = found[0], found.span()
        before, after = text[max(0, start - _NEARBY) : start], text[end : end + _NEARBY]
        if (name.lower() in _ORDINARY or name in words) and _is_a_word(name, before, after):
            return name
        replaced += 1
        return NAME

    either = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    return re.sub(rf"(?<![^\W_])(?:{either})(?![^\W_])", mask, text), replaced


class Usernames:
    """Those of a project's people, except any that cannot be told from prose: “a”, “12”, or a label's name."""

    def __init__(self, project: Project) -> None:
        people = User.objects.filter(
            Q(pk__in=Member.objects.filter(project=project).values("user"))
            | Q(pk__in=Annotation.objects.filter(project=project).values("annotator"))
            | Q(pk__in=Event.objects.filter(project=project).values("actor"))
        )
        labels = {name for question in project.question_list for name in question.label_names}
        self._project, self._by_beginning = project, dict[str, list[str]]()
        for name in people.values_list("username", flat=True):
            if len(name) >= _SHORTEST_NAME and not name.isdecimal() and name not in labels:
                self._by_beginning.setdefault(name[:_SHORTEST_NAME], []).append(name)

    @cached_property
    def _words(self) -> set[str]:
        """The project's texts show which further names are also ordinary words."""
        texts = Item.objects.filter(project=self._project).order_by("pk").values_list(Left("text", 2000), flat=True)
        return used_as_nouns("\n".join(texts[:_TEXTS_FOR_WORDS]))

    def mask(self, text: str) -> tuple[str, int]:
        """The text, and how many mentions were replaced."""
        beginnings = self._by_beginning.keys() & {text[at : at + _SHORTEST_NAME] for at in range(len(text))}
        names = [name for each in beginnings for name in self._by_beginning[each] if name in text]
        return mask_names(text, names, self._words if names else ())
