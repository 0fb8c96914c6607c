import hashlib
import json
import random
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, product
from typing import Any

from django.db.models import Exists, F, FilteredRelation, OuterRef, Q, QuerySet

from apps.core.db.expressions import without_index
from apps.core.errors import Refused
from apps.core.words import is_unspaced
from apps.corpus.models import Final, Item
from apps.corpus.queries import usable_finals, without_text
from apps.formats.records import Answer
from apps.projects.models import Project, Role
from apps.questions.models import Question
from apps.taggers import showing
from apps.taggers.catalogue import CHINESE_BERT, SEED, Tagger, for_question, named
from apps.taggers.models import Abstention, FormerPrediction, Prediction, Version
from apps.taggers.scores import score

_UNREAD = (Item.State.NEW, Item.State.PARTIAL)
_WITHOUT_FINAL = (*_UNREAD, Item.State.DISPUTE, Item.State.SENT_BACK)
_ITEMS_LOOKED_AT = 1000


def versions(project: Project) -> QuerySet[Version]:
    """Of the question in focus, or else of all."""
    of_question = Q(question=project.focus) if project.focus else Q()
    return Version.objects.filter(of_question, project=project).order_by("-number")


def active_version(project: Project) -> Version | None:
    return versions(project).filter(is_active=True, question=project.question).first()


def active_trained(project: Project) -> Version | None:
    """The active version unless it is a language model, which nothing but its own runs may ask."""
    version = active_version(project)
    return None if version is None or version.is_prompted else version


def require_active(project: Project) -> Version:
    if version := active_version(project):
        version.require_trained()
        return version
    raise Refused("There is no tagger yet. A manager can train one under Taggers.")


def may_train_first(project: Project, roles: Collection[str]) -> bool:
    """An adjudicator may only once labelling is over: a manager decides whether annotators see pre-labels."""
    return Role.MANAGER in roles or not Item.objects.filter(project=project, state__in=_UNREAD).exists()


def finals_lacking(project: Project) -> int:
    """How many more finals pre-labelling needs, where there is no version yet and the default tagger must learn."""
    fewest = next((tagger.fewest_finals for tagger in for_question(project.question)), 0)
    if not fewest or versions(project).exists():
        return 0
    return fewest - usable_finals(project)[:fewest].count()


def bases_for(project: Project, tagger: Tagger) -> list[str]:
    """The base models to offer, the default first."""
    sample = " ".join(
        text[:200] for text in Item.objects.filter(project=project).order_by("pk").values_list("text", flat=True)[:50]
    )
    return sorted(tagger.bases, key=lambda base: base != CHINESE_BERT) if is_unspaced(sample) else list(tagger.bases)


def unlabelled_texts(project: Project, *, limit: int, seed: int) -> list[str]:
    ids = list(without_final(project).order_by("pk").values_list("pk", flat=True))
    sample = Item.objects.filter(pk__in=random.Random(seed).sample(ids, min(limit, len(ids))))
    return list(sample.order_by("pk").values_list("text", flat=True))


def trained_labels(question: Question) -> list[str]:
    return [label.name for label in question.label_list if not label.set_apart]


def training_finals(project: Project, *, limit: int | None, seed: int) -> list[Final]:
    finals = usable_finals(project).select_related("item").order_by("pk")
    if limit is not None and len(ids := list(finals.values_list("pk", flat=True))) > limit:
        finals = finals.filter(pk__in=random.Random(seed).sample(ids, limit))
    found, key = list(finals), project.question.key
    for final in found:  # so that a change to another question's answer calls for no new training
        final.answer = {key: final.answer[key]}
    return found


def fingerprint(finals: Sequence[Final]) -> str:
    digest = hashlib.sha256()
    for final in finals:
        digest.update(json.dumps([final.item.text, final.item.mention, final.answer], sort_keys=True).encode())
    return digest.hexdigest()


def without_final(project: Project) -> QuerySet[Item]:
    """Of those that a tagger can read."""
    return with_text(project).filter(state__in=_WITHOUT_FINAL)


def with_text(project: Project) -> QuerySet[Item]:
    # Through the index of those with none, so that no text is read.
    return Item.objects.filter(project=project).exclude(pk__in=without_text(project).values("pk"))


def with_prelabel(items: QuerySet[Item], question: Question, *only: Q) -> QuerySet[Any]:
    """`Prediction.objects.prelabels` as a join: `prelabel__answer` and so on, null on an item with none.

    A pre-label that does not meet the conditions in `only` counts as none.
    """
    is_prelabel = Q(*only, predictions__question=question, predictions__is_prelabel=True)
    return items.alias(prelabel=FilteredRelation("predictions", condition=is_prelabel))


def lacks_prelabels(project: Project) -> bool:
    """Looks only at the newest and oldest items in each state, since imports and pre-labelling both go in order."""
    choice, active = showing.choice_of(project.question), active_version(project)
    if not (choice.is_automatic or (active and choice.allows(active.tagger, active.line))):
        return False  # pre-labelling would show nothing
    ids = with_text(project).values("pk")
    ends = (ids.filter(state=each).order_by(by)[:_ITEMS_LOOKED_AT] for each in _WITHOUT_FINAL for by in ("-pk", "pk"))
    prelabels = Prediction.objects.prelabels(project.question)
    lacking = Item.objects.all()
    if active:
        prelabels = prelabels.exclude(Q(version=active) & ~Q(cache_key=active.cache_key))
        lacking = lacking.filter(~Exists(Abstention.objects.filter(item=OuterRef("pk"), version=active)))
    lacking = lacking.filter(~Exists(prelabels.filter(item=OuterRef("pk"))))
    return any(lacking.filter(pk__in=end).exists() for end in ends)


def to_prelabel(project: Project) -> QuerySet[Item]:
    """Includes gold items, which annotators could otherwise tell by their lack of a pre-label."""
    return without_final(project) | Item.objects.filter(project=project, is_gold=True)


def unanswered(version: Version, items: QuerySet[Item]) -> QuerySet[Item]:
    """Those among `items` on which the version has neither an up-to-date prediction nor an abstention."""
    return _without(version, items, current_predictions(version))


def awaiting_prelabel(version: Version) -> QuerySet[Item]:
    """The unanswered, and those whose prediction is `hidden`. The second kind needs no model: see `show_stored`."""
    done = current_predictions(version)
    if showing.choice_of(version.question).is_automatic:
        done = done.filter(is_prelabel=True)
    return _without(version, to_prelabel(version.project), done)


def _without(version: Version, items: QuerySet[Item], predictions: QuerySet[Prediction]) -> QuerySet[Item]:
    abstained = Abstention.objects.filter(item=OuterRef("pk"), version=version)
    return items.filter(~Exists(predictions.filter(item=OuterRef("pk"))), ~Exists(abstained))


def predictions_by(version: Version) -> QuerySet[Prediction]:
    """Shown or not. To be narrowed down by item, whose index it then uses."""
    return Prediction.objects.filter(without_index("version", version.pk), question=version.question_id)


def current_predictions(version: Version) -> QuerySet[Prediction]:
    return predictions_by(version).filter(cache_key=version.cache_key)


def hidden(version: Version) -> QuerySet[Prediction]:
    """Its predictions that pre-labelling would bring forward, which it does only under the automatic choice."""
    rows = current_predictions(version).filter(is_prelabel=False)
    return rows if showing.choice_of(version.question).is_automatic else rows.none()


def imported_kept(project: Project) -> int:
    """How many imported predictions stand beside a pre-label."""
    return Prediction.objects.filter(question=project.question, version=None, is_prelabel=False).count()


def scores_of(question: Question, pairs: Iterable[tuple[Answer, Answer]]) -> dict[str, Any] | None:
    return score(question.kind, trained_labels(question), pairs)


def scores_since_training(version: Version) -> dict[str, Any] | None:
    """Its score on the items that it tagged and that got a final after its training, even if re-tagged since."""
    finals = usable_finals(version.focused_project).filter(at__gt=version.created_at)
    former = FormerPrediction.objects.filter(version=version, item__in=finals.values("item"))
    current = finals.filter(item__predictions__version=version).exclude(item__in=former.values("item"))
    pairs = chain(
        former.values_list("item__final__answer", "answer").iterator(),
        current.values_list("answer", "item__predictions__answer").iterator(),
    )
    return scores_of(version.question, pairs)


def predicted_before_finals(project: Project) -> Iterator[tuple[str, Answer, Answer]]:
    """For each final that came after the training of a version that tagged its item: its key, final and prediction.

    Where several versions did, it is the first whose pre-label people saw, or failing that the first.
    """
    is_earlier = Q(question=project.question, item__final__at__gt=F("version__created_at"))
    finals, met = usable_finals(project).values("item"), set()
    tables: list[QuerySet[Any]] = [FormerPrediction.objects.all(), Prediction.objects.all()]
    for is_prelabel, table in product((True, False), tables):
        rows = table.filter(is_earlier, item__in=finals, is_prelabel=is_prelabel).order_by("pk")
        for key, final, predicted in rows.values_list("item__key", "item__final__answer", "answer").iterator():
            if key not in met:
                met.add(key)
                yield key, final, predicted


def type_gaps(version: Version) -> list[str]:
    """Sentences on where the labels that a span tagger knows differ from the project's."""
    if not version.types:
        return []
    labels, gaps = version.question.label_names, []
    if untaught := [label for label in labels if label not in version.labels_by_type.values()]:
        gaps.append(
            f"{version} was not trained on {', '.join(untaught)}. It gives such a label only where an “always” entry "
            "of the gazetteer says so, and passes over hints for it. To teach it, train on finals that use the label."
        )
    if unwanted := version.types_left_out:
        gaps.append(f"{version} also finds {', '.join(unwanted)}, which the project has no label for and leaves out.")
    return gaps


def titled_settings(version: Version) -> list[tuple[str, Any]]:
    known = {**named(version.tagger).settings, "seed": SEED}
    return [(known[key].title if key in known else key, it) for key, it in version.settings.items() if it != ""]
