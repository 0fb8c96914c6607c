"""The editor's right side: one entry, its preview, and what saving it did."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_POST
from django_htmx.http import trigger_client_event

from apps.annotation.services.blindness import record_seen
from apps.core.errors import Refused
from apps.core.forms import cleaned
from apps.core.wording import counted
from apps.formats.gazetteer import EntryRow
from apps.gazetteer import conflicts, effects, entries, outcomes, queries
from apps.gazetteer.forms import MODES, EntryForm
from apps.gazetteer.matching import HINT, head_of, name_key
from apps.gazetteer.models import IN_FORCE, Change, Entry
from apps.gazetteer.services import changes, tagging
from apps.gazetteer.views.lists import editor_view, is_blind
from apps.jobs.models import Job, Queue
from apps.jobs.recovery import served_queues
from apps.projects.access import Request
from apps.projects.models import Project
from apps.questions.label_set import LabelSet
from apps.taggers.queries import active_trained

_ORDER = (effects.BROKEN, effects.FIXED, effects.STILL_WRONG, effects.CHANGED, effects.SAME)
_IN_BACKGROUND = ("check", "retag-rest")


@editor_view
def editor(request: Request, project: Project) -> HttpResponse:
    given = cleaned(EntryForm(request.POST or request.GET))
    in_force = Entry.objects.filter(IN_FORCE, project=project)
    entry = get_object_or_404(in_force, pk=given["replaces"]) if given["replaces"] else None
    if entry:
        given |= {"text": entry.text, "label": entry.label, "mode": entry.mode, "context": entry.context}
    key = name_key(given["text"])
    context = {
        "given": given | {"mode": given["mode"] or HINT},
        "modes": MODES,
        "entry": entry,
        "namesakes": in_force.filter(head=head_of(key), key=key).exclude(pk=given["replaces"]),
        "changes": queries.changes(project, entry=entry)[:5] if entry else [],
        "undone": queries.undone(project) if entry else (),
    }
    return render(request, "gazetteer/_editor.html", context)


def _conflicts(project: Project, row: EntryRow, replaces: int | None) -> dict[str, Any]:
    """What saving the row would replace, besides the entry being edited, and what would leave it without effect."""
    try:
        new = entries.checked(row, LabelSet(project.question))
    except Refused:
        return {}
    replaced, [winner] = changes.replaced_by(project, new, replaces), conflicts.overruled(project, [new])
    return {
        "replaced": [conflicts.described(old) for old in replaced if old.pk != replaces],
        "winner": None if winner in replaced else winner,
    }


@editor_view
@require_POST
def preview(request: Request, project: Project) -> HttpResponse:
    form = EntryForm(request.POST)
    given, version = cleaned(form), active_trained(project)
    try:
        job = tagging.start_preview(
            actor=request.user,
            project=project,
            row=form.row(),
            replaces=given["replaces"],
            first=form.first_items(),
            sentence=given["sentence"],
        )
    except Refused as refusal:
        is_blank = version and not given["text"]
        advice = "Give a name to see what the entry would change." if is_blank else str(refusal)
        context = {"advice": advice} | _conflicts(project, form.row(), given["replaces"])
        return render(request, "gazetteer/_outcome.html", context)
    return _outcome(request, project, job)


@editor_view
@require_POST
def trial(request: Request, project: Project) -> HttpResponse:
    sentence = cleaned(EntryForm(request.POST))["sentence"]
    return _outcome(request, project, tagging.start_trial(actor=request.user, project=project, sentence=sentence))


@editor_view
def outcome(request: Request, project: Project, job_id: int) -> HttpResponse:
    job = get_object_or_404(Job, Q(queue=Queue.PREVIEWS) | Q(name__in=_IN_BACKGROUND), project=project, pk=job_id)
    if job.name in _IN_BACKGROUND:
        return _refresh_when_done(render(request, "gazetteer/_background.html", {"rest": job}), job)
    response = _outcome(request, project, job)
    return _refresh_when_done(response, job) if job.name == "retag" else response


def _refresh_when_done(response: HttpResponse, job: Job) -> HttpResponse:
    return response if job.is_active else trigger_client_event(response, "gazetteer-changed")


def _outcome(request: Request, project: Project, job: Job) -> HttpResponse:
    context: dict[str, Any] = {"job": job, "is_served": job.queue in served_queues()}
    if row := job.arguments.get("row"):
        context |= _conflicts(project, EntryRow(**row), job.arguments.get("replaces"))
    if not job.result:
        return render(request, "gazetteer/_outcome.html", context)
    grouped = outcomes.excerpts(project, job.result, blind=is_blind(request))
    shown = [excerpt for excerpts in grouped.values() for excerpt in excerpts]
    answered = [each.item for each in shown if each.item and each.is_answered]
    # Whoever has seen the tagger's answer on an item cannot label it unassisted, should it be reopened.
    record_seen(actor=request.user, project=project, items=answered, discussed=is_blind(request))
    tried = sum(row["item"] is not None for row in job.result["rows"])
    context |= {
        "groups": [(effect, grouped[effect]) for effect in _ORDER if grouped[effect]],
        "counts": {effect.replace(" ", "_"): len(grouped[effect]) for effect in _ORDER},
        "tried": tried,
        "withheld": tried - sum(each.item is not None for each in shown) if is_blind(request) else 0,
        "rest": Job.objects.filter(project=project, pk=job.result.get("rest")).first(),
    }
    if row and row["mode"] in ("", HINT) and not context.get("winner"):
        context["idle"] = queries.why_hint_is_ignored(active_trained(project), row["label"])
        context["overruled"] = sum(not each.gives(row["text"], row["label"]) for each in grouped[effects.STILL_WRONG])
    return render(request, "gazetteer/_outcome.html", context)


def _done(
    request: Request, change: Change | None, *, note: str = "", first: Sequence[int] = (), sentence: str = ""
) -> HttpResponse:
    job = tagging.start_retagging(actor=request.user, change=change, first=first, sentence=sentence) if change else None
    response = render(request, "gazetteer/_done.html", {"change": change, "job": job, "note": note, "is_served": True})
    # A re-tagging that the page waits for sends this when it ends.
    return response if job and job.queue == Queue.PREVIEWS else trigger_client_event(response, "gazetteer-changed")


@editor_view
@require_POST
def save(request: Request, project: Project) -> HttpResponse:
    form = EntryForm(request.POST)
    given = cleaned(form)
    change = changes.save_entry(actor=request.user, project=project, row=form.row(), replaces=given["replaces"])
    winner = _conflicts(project, form.row(), None).get("winner")
    note = f"It has no effect beside {conflicts.described(winner)}." if winner else ""
    return _done(request, change, note=note, first=form.first_items(), sentence=given["sentence"])


@editor_view
@require_POST
def remove(request: Request, project: Project, entry_id: int) -> HttpResponse:
    entry = get_object_or_404(Entry, project=project, pk=entry_id)
    return _done(request, changes.remove_entry(actor=request.user, project=project, entry=entry))


@editor_view
@require_POST
def revert(request: Request, project: Project, change_id: int) -> HttpResponse:
    reversal, left = changes.revert(actor=request.user, change=get_object_or_404(Change, project=project, pk=change_id))
    return _done(request, reversal, note=f"Left as changed since: {counted(left, 'entry,entries')}." if left else "")
