"""Mark the rulings whose items are examples, and correct the examples that later rulings have left wrong."""

from itertools import groupby
from typing import Any

from django.db import migrations

from apps.adjudication import example_text


def _in_words(answer: dict[str, Any], text: str) -> str:
    if "spans" in answer:
        named = (f"{text[span['start'] : span['end']]} ({span['label']})" for span in answer["spans"])
        return ", ".join(named) or "no spans"
    return answer.get("label") or ", ".join(answer["labels"]) or "no labels"


def follow_rulings(apps: Any, schema_editor: Any) -> None:
    Project, Revision = (apps.get_model("projects", name) for name in ("Project", "GuidelinesRevision"))
    Event = apps.get_model("audit", "Event")
    Ruling = apps.get_model("adjudication", "Ruling")
    events = Event.objects.filter(action="item.settled", data__as_example=True)
    for project in Project.objects.filter(pk__in=events.values("project")):
        made = events.filter(project=project)
        made_by = {data.get("ruling") for data in made.values_list("data", flat=True)}
        rulings = Ruling.objects.filter(item__in=made.values("item_id")).exclude(outcome="returned")
        wanted: dict[str, list[example_text.Example]] = {}
        latest = None
        for item, of_item in groupby(rulings.select_related("item").order_by("item", "pk"), lambda each: each.item):
            history = list(of_item)
            first = min((each.pk for each in history if each.pk in made_by), default=history[0].pk)
            Ruling.objects.filter(item=item, pk__gte=first, outcome="settled").update(as_example=True)
            quote, last = example_text.quote_of(item.text, item.mention_start, item.mention_end), history[-1]
            wanted.setdefault(quote, [])
            if last.outcome == "settled" and last.answer:
                answer = _in_words(last.answer, item.text)
                wanted[quote].append(example_text.example_of(quote, answer, last.note))
            latest = last if latest is None or last.pk > latest.pk else latest
        text = example_text.corrected(project.guidelines, wanted)
        if latest and text != project.guidelines:
            number = project.guidelines_revision + 1
            Project.objects.filter(pk=project.pk).update(guidelines=text, guidelines_revision=number)
            summary = "An upgrade brought the adjudicated examples in line with their rulings"
            Revision.objects.create(project=project, number=number, text=text, summary=summary, by_id=latest.by_id)


class Migration(migrations.Migration):
    dependencies = [("adjudication", "0002_drafts_and_examples"), ("audit", "0001_initial")]
    operations = [migrations.RunPython(follow_rulings, migrations.RunPython.noop)]
