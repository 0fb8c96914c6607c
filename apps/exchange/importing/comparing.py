"""Compares records with the stored items that they stand for. Nothing is written."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from apps.adjudication.models import Comment, Ruling
from apps.annotation.models import Annotation, Flag, Lease, Purpose
from apps.annotation.retests import files as retests
from apps.core.db.expressions import among
from apps.corpus.models import Final, Item
from apps.exchange.importing.conditions import Conditions
from apps.exchange.importing.origins import Origins
from apps.exchange.importing.pairing import differs
from apps.formats import records as native
from apps.formats.records import Answer, Record
from apps.projects.models import Project
from apps.questions.answers import all_agree, current
from apps.taggers import imported

LEFT_OUT = "answers left out, differing from those stored"
KEPT_META = "items that keep their stored metadata, where the file's differs"
RETESTS = "retests given to stored answers"
GIVEN_TEXT, REPLACED = "items given their text", "imported answers replaced"
GIVEN_PARTS, COMPLETED = "items given their parts", "stored answers that gained a value"
CORRECTED, GAINED = "values corrected in", "items that gained"  # a column


class Reading(NamedTuple):
    """A person's stored answer."""

    pk: int
    answer: Answer
    revision: int
    is_late: bool
    purpose: str
    first_pk: int  # of its first revision
    is_own: bool  # they gave or changed it here, or it was sent back to them. No file replaces it
    is_blind: bool


@dataclass(slots=True)
class Update:
    """What a record changes in its item. The record itself is left with what the item lacks."""

    item: Item
    record: Record
    gained: Sequence[str] = ()  # metadata keys
    corrected: Sequence[str] = ()
    revised: list[tuple[Reading, native.Annotation]] = field(default_factory=list)
    final: tuple[Final, Answer] | None = None  # the stored one, and what replaces it
    completed: set[int | None] = field(default_factory=set)  # of those, the ids that only gain values. None: the final
    retests: dict[int, list[native.Retest]] = field(default_factory=dict)  # of stored readings, by annotator
    added_retests: int = 0  # those of them that are not stored yet

    @property
    def gives_parts(self) -> bool:
        return bool(self.record.parts) and not self.item.parts

    @property
    def gives_text(self) -> bool:
        return bool(self.record.text) and not self.item.text

    @property
    def changes_state(self) -> bool:
        added = self.record.annotations or self.record.final or self.record.comments
        return bool(added or self.revised or self.final or self.gives_text or self.retests)

    @property
    def rewrites(self) -> bool:
        return bool(self.revised or self.final)

    @property
    def replaced(self) -> int:
        return len(self.revised) + bool(self.final) - len(self.completed)


def notes_on(updates: Iterable[Update]) -> Counter[str]:
    """The report's lines on what is changed."""
    notes = Counter[str]()
    for update in updates:
        notes[GIVEN_TEXT] += update.gives_text
        notes[GIVEN_PARTS] += update.gives_parts and not update.gives_text
        notes[REPLACED] += update.replaced
        notes[COMPLETED] += len(update.completed)
        notes[RETESTS] += update.added_retests
        notes.update(f"{CORRECTED} “{key}”" for key in update.corrected)
        notes.update(f"{GAINED} “{key}”" for key in update.gained)
    return +notes


class Comparer:
    """For one file, which names so many `people`. It `replaces` imported answers, or `keeps` even the metadata."""

    def __init__(
        self,
        project: Project,
        *,
        people: int = 0,
        replaces: bool = False,
        keeps: bool = False,
        ruled_out: str | None = None,
    ) -> None:
        self.conditions = Conditions(project, ruled_out)
        self._project, self._people, self._replaces, self._keeps = project, people, replaces, keeps
        self._origins = Origins(project)

    def updates(self, known: Sequence[tuple[Item, Record]], users: dict[str, int], notes: Counter[str]) -> list[Update]:
        """Only those that change something. `notes` counts what is left out."""
        with_work = [(item, record) for item, record in known if not record.is_bare]
        work = _Work(with_work, users) if with_work else None
        if with_work:
            notes["predictions replaced, having been imported again"] += imported.drop_stored(with_work)
        updates = []
        for item, record in known:
            update = Update(item, record)
            readings = work.readings[item.pk] if work else {}
            if record.meta and record.meta != item.meta:
                self._compare_meta(update, readings, users, notes)
            if work and not record.is_bare:
                self._compare_answers(update, work, users, notes)
                record.comments = [c for c in record.comments if (item.pk, users[c.by], c.text) not in work.said]
                if record.adjudication:
                    notes["adjudications left out, on items that were there already"] += item.pk not in work.ruled
                    record.adjudication = None
            if record.parts and item.parts:
                notes["items that keep their stored parts, where the file's differ"] += record.parts != item.parts
            if update.gained or update.corrected or update.changes_state or update.gives_parts or record.prediction:
                updates.append(update)
        return updates

    def _compare_meta(
        self, update: Update, readings: dict[int, Reading], users: dict[str, int], notes: Counter[str]
    ) -> None:
        item, record = update.item, update.record
        update.gained = [key for key in record.meta if key not in item.meta]
        differing = [key for key, value in record.meta.items() if differs(item.meta.get(key, value), value)]
        authors = {users[each.annotator] for each in record.annotations}
        if not self._keeps:
            update.corrected = [key for key in differing if self._may_correct(item, key, authors, readings)]
        notes[KEPT_META] += len(update.corrected) < len(differing)

    def _may_correct(self, item: Item, key: str, authors: set[int], readings: dict[int, Reading]) -> bool:
        """Each coder's file may have a column of their own notes, so one corrects only what came with their answers.

        Importing answers changes nothing that is asked here, so a file does the same the second time.
        """
        if not authors or any(readings[each].is_own for each in authors & readings.keys()):
            return True  # only an export holds work that was done here
        ids = self._origins.annotations_with(item.pk, key)
        came_with = {user for user, each in readings.items() if ids is None or each.first_pk in ids}
        return not came_with.isdisjoint(authors) if came_with else self._people > 1

    def _compare_answers(self, update: Update, work: "_Work", users: dict[str, int], notes: Counter[str]) -> None:
        item, record = update.item, update.record
        readings, given, record.annotations = work.readings[item.pk], record.annotations, []
        changed = 0
        for annotation in given:
            if (stored := readings.get(user := users[annotation.annotator])) is None:
                record.annotations.append(annotation)
                continue
            is_other, has_more = self._compare(stored.answer, annotation.answer)
            changed += is_other or has_more
            replaces = is_other and self._replaces and not stored.is_own
            # Where what someone answered here differs, the file is older, and they may have withdrawn its other values.
            completes = has_more and stored.is_blind and not (is_other and stored.is_own)
            notes[LEFT_OUT] += (is_other and not replaces) or (has_more and not completes)
            is_revised = replaces or completes
            answer = self._merged(stored.answer, annotation.answer, replaces, record, notes) if is_revised else None
            if answer is not None:
                update.revised.append((stored, replace(annotation, answer=answer)))
                update.completed |= set() if replaces else {stored.pk}
            if annotation.retests and (replaces or not is_other):
                new = annotation.retests if replaces else work.new_retests.get((item.pk, user), [])
                update.retests |= {user: annotation.retests} if new else {}
                update.added_retests += len(new)
                if stored.pk in update.completed:
                    notes["retests left out, since those stored gain no values"] += len(annotation.retests) - len(new)
        self._compare_final(update, work, given, bool(changed), notes)
        stays = None if update.final or record.final else work.finals.get(item.pk)
        if stays and not stays.follows_annotations and update.completed:
            lacks = any(new.answer.keys() - old.answer.keys() - stays.answer.keys() for old, new in update.revised)
            notes["settled items whose final has no value for the added question"] += lacks

    def _compare_final(
        self, update: Update, work: "_Work", given: list[native.Annotation], changed: bool, notes: Counter[str]
    ) -> None:
        item, record = update.item, update.record
        if (final := record.final) is None:
            return
        stored, is_ruled = work.finals.get(item.pk), item.pk in work.ruled
        if stored or is_ruled:
            record.final = None
        is_other, has_more = self._compare(stored.answer, final.answer) if stored else (True, False)
        if not (is_other or has_more):
            return
        follows = self._follows(final, given)
        if follows and changed:
            record.final = None  # it is derived anew from whichever annotations stand
        elif record.final:
            record.final.source = Final.Source.IMPORTED
        elif stored and not (is_ruled or follows) and _is_imported(stored, work.readings[item.pk]):
            replaces = is_other and self._replaces
            notes[LEFT_OUT] += is_other and not replaces
            if (answer := self._merged(stored.answer, final.answer, replaces, record, notes)) is not None:
                update.final = (stored, answer)
                update.completed |= set() if replaces else {None}
        else:
            notes[LEFT_OUT] += 1

    def _compare(self, stored: Answer, given: Answer) -> tuple[bool, bool]:
        """Whether the file has another value for a question, and whether it has one for a further question."""
        if stored == given:
            return False, False
        stored = current(stored, self._project)
        return any(stored.get(key, value) != value for key, value in given.items()), not given.keys() <= stored.keys()

    def _merged(
        self, stored: Answer, given: Answer, replaces: bool, record: Record, notes: Counter[str]
    ) -> Answer | None:
        """None if that is what is stored. A question that the file does not answer keeps its value."""
        stored = current(stored, self._project)
        merged = stored | given if replaces else stored | {key: it for key, it in given.items() if key not in stored}
        if self.conditions.concern(merged):
            settled = {*self.conditions.ruled_out(stored), *self.conditions.ruled_out(given)}
            merged = self.conditions.applied(merged, notes, record.line, but=settled)
        return None if merged == stored else merged

    def _follows(self, final: native.Final, annotations: list[native.Annotation]) -> bool:
        """Whether the file's final only restates its annotations."""
        counted = [each.answer for each in annotations if not each.late and each.purpose != Purpose.GOLD]
        claims = final.source in (Final.Source.UNANIMOUS, Final.Source.SINGLE)
        return claims and bool(counted) and all_agree([final.answer, *counted], self._project)


def _is_imported(final: Final, readings: dict[int, Reading]) -> bool:
    if final.follows_annotations:
        return not any(each.is_own and each.purpose != Purpose.GOLD for each in readings.values())
    return final.source == Final.Source.IMPORTED or (final.is_by_rule and final.settlement is None)


class _Work:
    """What is stored on the items of some records."""

    def __init__(self, known: Sequence[tuple[Item, Record]], users: dict[str, int]) -> None:
        given = {
            (item.pk, users[each.annotator]): each.retests
            for item, record in known
            for each in record.annotations
            if each.retests
        }
        self.new_retests = retests.missing(given) if given else {}
        of_items = among("item", [item.pk for item, _ in known])
        self.finals = {final.pk: final for final in Final.objects.filter(of_items)}
        self.ruled = set(Ruling.objects.filter(of_items).values_list("item", flat=True))
        commented = [item for item, record in known if record.comments]
        posts = (model.objects.filter(item__in=commented) for model in (Flag, Comment))
        self.said = {post for rows in posts for post in rows.values_list("item", "author", "text")}

        submitted = set(Lease.objects.filter(of_items, submissions__gt=0).values_list("item", "annotator"))
        columns = ("item", "annotator", "is_blind", "pk", "answer", "revision", "is_late", "purpose")
        rows: Any = Annotation.objects.filter(of_items).order_by("item", "annotator", "revision").values_list(*columns)
        self.readings = defaultdict[int, dict[int, Reading]](dict)  # by item and annotator
        for item, user, is_blind, pk, answer, revision, is_late, purpose in rows:
            first = earlier.first_pk if (earlier := self.readings[item].get(user)) else pk
            is_own = (item, user) in submitted or not is_blind
            self.readings[item][user] = Reading(pk, answer, revision, is_late, purpose, first, is_own, is_blind)
