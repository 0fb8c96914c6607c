"""Annotators in a file that are models. Their answers are imported as predictions, and never count as readings."""

import re
from collections.abc import Collection, Mapping
from functools import partial

from django.db import transaction
from django.db.models import Exists, OuterRef

from apps.annotation.models import Annotation, Purpose
from apps.audit import services as audit
from apps.core.wording import counted, joined
from apps.exchange.importing.annotators import namesake_of
from apps.exchange.importing.attaching import names_in
from apps.exchange.importing.options import ImportOptions
from apps.exchange.importing.spellings import listed
from apps.exchange.importing.spool import Spool
from apps.exchange.models import Marking
from apps.formats.doubts import Choice, Doubt
from apps.formats.records import FormatError, Prediction, Record
from apps.jobs.models import Job
from apps.jobs.tally import Tally
from apps.people.models import User
from apps.projects.models import Project
from apps.taggers import models as taggers

_MODEL = re.compile(
    r"""(?<![a-z0-9])(
        (chat-?gpt|deepseek|mixtral|smollm|openai)(?![a-z])
      | gpt[-_ ]?\d | (llama|qwen)[-_ ]?([1-4]\d?(?!\d) | \d+b(?![a-z]))
      | gpt[-_]oss | o[134]-(mini|preview|pro)(?![a-z])
      # People have these names too, so it takes a version or a size, and not merely a number.
      | (claude|gemini|gemma|mistral|phi|grok|falcon|olmo)
        ([-_ ]?\d\.\d | -v?[1-9](?![\d]) | [-_ ]v\d | [-_ ](\d[-_ ])*\d+b(?![a-z])
         | [-_ ](\d[-_ ])*(opus|sonnet|haiku|instant|flash|pro|large|small|nemo|mini|instruct)(?![a-z]))
    )""",
    re.IGNORECASE | re.VERBOSE,
)
# What may stand before the model in its own name, as in "meta-llama/Meta-Llama-3" or "label_gpt4".
_PREFIX = re.compile(
    r"([\w.-]+/)*"
    r"((meta|google|anthropic|azure|ai|llm|model|labels?|pred|prediction|annotator|coder|rater|judge)[-_: ]+)*",
    re.IGNORECASE,
)
# Someone who worked with a model, or one of several people called Claude or Gemma.
_MAY_BE_A_PERSON = re.compile(
    r"[+&@] | (?<![a-z])(human|assisted|checked|corrected|edited|reviewed|verified|fan)(?![a-z]) | ^(claude|gemma)-\d$",
    re.IGNORECASE | re.VERBOSE,
)
_FROM_READINGS = ("unanimous", "single", "majority", "median", "dawid-skene")
_NAMES_PER_QUERY = 5000


def looks_like_a_model(name: str) -> bool:
    return bool(_MODEL.search(name))


def is_plainly_a_model(name: str) -> bool:
    """The model is all that the name names, unlike in "ana_after_gpt4"."""
    found = _MODEL.search(name)
    return bool(found and _PREFIX.fullmatch(name[: found.start()]) and not _MAY_BE_A_PERSON.search(name))


@transaction.atomic
def mark_name(*, actor: User, project: Project, name: str, imported_by: Job | None = None) -> Marking:
    marking, is_new = Marking.objects.get_or_create(project=project, name=name, defaults={"imported_by": imported_by})
    if is_new:
        audit.record(actor, project, "model.marked", name=name)
    return marking


def take_models(spool: Spool, project: Project, options: ImportOptions, tally: Tally) -> list[str]:
    """Turn their answers into predictions. Returns the names to mark, and raises a Doubt about any that may be one."""
    if not spool.names:
        return []
    marked = set(Marking.objects.filter(project=project).values_list("name", flat=True))
    logins = spool.names.intersection(User.objects.filter(kind=User.Kind.PERSON).values_list("username", flat=True))
    has_answered = Exists(Annotation.objects.filter(project=project, annotator=OuterRef("pk")))
    stored = spool.names.intersection(User.objects.filter(has_answered).values_list("username", flat=True))
    named = spool.names.intersection(options.models)
    _check(project, named, options.people, marked & spool.names, stored)
    # A login's name is a model's only where this import says so.
    models = {name: name for name in named | (marked & spool.names - logins)}
    models |= {name: namesake_of(name) for name in logins & {*options.namesakes} if namesake_of(name) in marked}
    unsaid = spool.names - models.keys() - logins - {*options.people}
    suspects = _named_like_models(spool, project, unsaid - stored)
    if doubted := sorted(name for name in suspects if not is_plainly_a_model(name)):
        raise _doubt_about(doubted)
    models |= {name: name for name in suspects}
    tally.remarks += [
        f"“{name}” looks like a model, and counts as a person here. If it is one, mark it under Quality › Annotators, "
        "or with `doubleread mark-model`."
        for name in sorted(filter(looks_like_a_model, unsaid & stored))
    ]
    if models:
        _convert_all(spool, models, tally)
    if suspects:
        tally.remarks.append(
            f"For {joined(f'“{name}”' for name in sorted(suspects))}, that is told from the name alone. If it is "
            "wrong, give the name with --person. An import that has been made must be undone first."
        )
    return sorted((named - marked) | suspects)


def _check(project: Project, named: set[str], people: Collection[str], marked: set[str], stored: set[str]) -> None:
    if both := named.intersection(people):
        raise FormatError(f"“{min(both)}” is given both as a model and as a person.")
    if both := marked.intersection(people):
        raise FormatError(f"“{min(both)}” is marked as a model here. Undo that first, under Quality › Annotators.")
    if both := named & stored - marked:
        raise FormatError(
            f"“{min(both)}” has annotations here already. If it is a model, first mark it under Quality › Annotators, "
            f"or with `doubleread mark-model {project.slug}`, which shows what that changes."
        )


def require_named(project: Project, options: ImportOptions, found: Collection[str]) -> None:
    """For a whole file, whose annotators are `found`. With a slip in the name, the model would count as a person."""
    lacking = {*options.models} - {*found}
    if lacking and (lacking := lacking - {*Marking.objects.filter(project=project).values_list("name", flat=True)}):
        names = listed([f"“{name}”" for name in sorted(found)])
        way_on = f"It names {names}. If the model has a column of its own, add that to --annotator-columns."
        way_on = way_on if found else "If all its labels are that model’s, name it with --tagger instead."
        raise FormatError(f"--model names “{min(lacking)}”, but the file has no such annotator. {way_on}")


def _named_like_models(spool: Spool, project: Project, names: set[str]) -> set[str]:
    """Like a well-known model or one of the project's taggers. Whoever only comments or rules is left alone."""
    found, listed_names = set(filter(looks_like_a_model, names)), sorted(names)
    for at in range(0, len(names), _NAMES_PER_QUERY):
        for rows in (taggers.Version.objects.all(), taggers.Prediction.objects.filter(position=1)):
            own = rows.filter(question__project=project, tagger__in=listed_names[at : at + _NAMES_PER_QUERY])
            found.update(own.values_list("tagger", flat=True).distinct())
    records = (record for chunk in (spool.chunks() if found else ()) for record in chunk)
    return found.intersection(each.annotator for record in records for each in record.annotations)


def _doubt_about(names: list[str]) -> Doubt:
    name, *others = names
    question = f"The annotator “{name}” may be a model, and a model must not count as a person. Which is it?"
    choices = [
        Choice(f"“{name}” is a model, and its answers are predictions", {"models": [name]}),
        Choice(f"“{name}” is a person", {"people": [name]}),
    ]
    if others:
        question += f" The same goes for {listed([f'“{each}”' for each in others])}."
        choices += [Choice("They are all models", {"models": names}), Choice("They are all people", {"people": names})]
    return Doubt(question, choices)


def _convert_all(spool: Spool, models: Mapping[str, str], tally: Tally) -> None:
    """`models` has each one's tagger, by its name in the file."""
    answers, left = 0, set[str]()
    for record in (record for chunk in spool.chunks() for record in chunk):
        had_final, had = bool(record.final), len(record.annotations)
        _convert(models, record)
        answers += had - len(record.annotations)
        tally.notes["finals worked out anew, having rested on a model’s answer"] += had_final and not record.final
        left.update(names_in(record))
    spool.names = left
    spool.amend_with(partial(_convert, models))
    whose = joined(f"“{name}”" for name in sorted(models))
    are = "are models" if len(models) > 1 else "is a model"
    tally.remarks.append(f"{whose} {are}, so {counted(answers, 'answer is a prediction,answers are predictions')}.")


def _convert(models: Mapping[str, str], record: Record) -> None:
    if not (own := [each for each in record.annotations if each.annotator in models]):
        return
    record.annotations = [each for each in record.annotations if each.annotator not in models]
    given = record.predictions
    made = [
        Prediction(models[each.annotator], {key: value})
        for each in own
        for answer in (each.answer, *(retest.answer for retest in each.retests))
        for key, value in answer.items()
    ]
    record.prediction, *record.other_predictions = given + [each for each in made if each not in given]
    voted = any(not each.late and each.purpose != Purpose.GOLD for each in own)
    if voted and record.final and record.final.source in _FROM_READINGS:
        record.final = None
