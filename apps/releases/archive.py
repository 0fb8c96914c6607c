"""Writes a release's zip."""

import hashlib
import json
import stat
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import asdict
from typing import IO, Any

from django.utils import timezone

from apps.core.errors import Refused
from apps.exchange import raters, shaping
from apps.formats import jsonl
from apps.formats.records import Layout, Record
from apps.jobs.running import Progress
from apps.projects.models import Project
from apps.questions.answers import native_key
from apps.releases import earlier, frozen_prompt, guidelines, methods, model_card
from apps.releases.collecting import Contents, collect
from apps.releases.data_card import DataCard
from apps.releases.findings import Findings
from apps.releases.merges import Merges
from apps.releases.options import ReleaseOptions
from apps.releases.split_notes import SplitNotes
from apps.releases.splitting import Splitter
from apps.splits.queries import SplitHistory
from apps.taggers.queries import versions

CARD, METHODS, GUIDELINES, MANIFEST = "README.md", "methods.md", "guidelines.md", "manifest.json"
NO_FINALS = (
    "There is no final to release yet, and no dispute. Items become final when their readers agree or an adjudicator "
    "rules, and are released only with their texts."
)


def _add(archive: zipfile.ZipFile, path: str, content: Iterable[bytes] | str) -> dict[str, Any]:
    """Return the file's entry for the manifest."""
    # An entry without a date gets 1980, so the zip does not tell when it was made.
    entry, digest = zipfile.ZipInfo(path), hashlib.sha256()
    entry.compress_type, entry.external_attr = zipfile.ZIP_DEFLATED, (stat.S_IFREG | 0o644) << 16
    with archive.open(entry, "w", force_zip64=not isinstance(content, str)) as member:
        for chunk in [content.encode()] if isinstance(content, str) else content:
            digest.update(chunk)
            member.write(chunk)
    return {"bytes": entry.file_size, "sha256": digest.hexdigest()}


def write(
    target: IO[bytes], project: Project, options: ReleaseOptions, progress: Progress
) -> tuple[dict[str, Any], dict[str, list[str]]]:
    """Return the manifest and, by split, the ids of the items that no release has had under those ids."""
    date, history = timezone.localdate().isoformat(), SplitHistory.of(project)
    focused = {each.question.key: each for each in project.about_each()}
    merging = {key: Merges(each) for key, each in focused.items()}
    with closing(Splitter(options.plan, history)) as splitter, zipfile.ZipFile(target, "w") as archive:
        contents = collect(project, options, splitter, merging, progress)
        if not contents.items:
            raise Refused(NO_FINALS)
        if contents.ungrouped == contents.items:
            raise Refused(
                f"No item to release has a value for “{options.group}”. Choose another group column, or none."
            )
        layout = _layout(project, options, contents)
        progress(0, 0, "Measuring agreement")
        findings = [
            Findings.of(focused[key], tally, merging[key], contents.soft_labels.models.get(key))
            for key, tally in contents.tallies.items()
        ]
        progress(0, 0, "Drawing the splits")
        report = splitter.assign(by_all_labels=project.has_several_questions)
        included = [each for each in splitter.entries.values() if each.is_included]
        contested = sum(history.is_among(each, history.contested) for each in included)
        disputed = Counter(each.split for each in included if each.is_disputed)
        notes = SplitNotes(project, options.plan, report, contents.ungrouped, contested, earlier.forgotten(project))
        paragraph = methods.paragraph(project, options, contents, notes, findings)
        labelled = [each for each in findings if each.question.kind.has_labels]

        def records(split: str) -> Iterator[Record]:
            for done, record in enumerate(splitter.records(split)):
                if not done % 1000:
                    progress(done, report.sizes[split], f"Writing {split}")
                record.meta, record.traits = contents.columns.typed(record.meta), contents.traits
                for found in labelled:
                    if record.final and found.question.key in record.final.answer:
                        units = found.question.kind.units(record.final.answer)
                        found.labels[split].update(sorted(label for label, _ in units))
                yield shaping.to_native(record, project)

        def per_question(figures: Callable[[Findings], Any]) -> Any:
            by_key = {each.question.key: figures(each) for each in findings}
            return by_key if project.has_several_questions else figures(findings[0])

        def labels_in(split: str) -> Any:
            return per_question(lambda found: found.labels[split])

        files = {}
        for split in report.sizes:
            files[f"{split}.jsonl"] = _add(archive, f"{split}.jsonl", jsonl.write(records(split), layout, Counter()))

        models: list[dict[str, Any]] = []
        released = {each.key for each in included}
        for version in versions(project).select_related("project", "question"):
            progress(0, 0, "Writing the cards")
            overlap, path = model_card.overlap_of(version, splitter, contents.answered_at), model_card.path_of(version)
            merges = [merge for each in findings if each.question.pk == version.question_id for merge in each.merges]
            prompt = frozen_prompt.publishable(version, options, released)
            files[path] = _add(archive, path, model_card.render(version, options.name, overlap, merges, prompt))
            about = {"name": str(version), "card": path, "test_items_it_may_have_learned": overlap.test}
            if prompt and prompt.path:
                files[prompt.path] = _add(archive, prompt.path, prompt.content)
                about["prompt"] = prompt.path
            models.append(about | ({"question": version.question.key} if project.has_several_questions else {}))
        rules = guidelines.publishable(project)
        if rules.text:
            files[GUIDELINES] = _add(archive, GUIDELINES, rules.text.rstrip() + "\n")
        card = DataCard(project, options, contents, notes, layout, disputed, findings, rules, paragraph, models, date)
        files[CARD] = _add(archive, CARD, card.render())
        files[METHODS] = _add(archive, METHODS, paragraph + "\n")
        manifest = {
            "project": project.slug,
            "task": project.task,
            "date": date,
            "options": asdict(options),
            "items": contents.items,
            "disputed": contents.disputed,
            "annotators": len(contents.annotators),
            "splits": [
                {"name": split, "items": size, "disputed": disputed[split], "labels": labels_in(split)}
                for split, size in report.sizes.items()
            ],
            "split_notes": list(notes.for_the_card()),
            "finals": dict(contents.sources),
            "left_out": {cause: contents.left_out[cause] for cause in methods.causes(contents)},
            "withheld": contents.withheld,
            "questions": [each.as_json() for each in findings],
            "soft_labels": "soft_labels" in contents.keys,
            "free_text_left_out": contents.free_text.left_out,
            "annotators_with_traits": len(contents.traits),
            "agreement": per_question(lambda found: found.figures(found.agreement)),
            "merges": [
                {
                    **({"question": found.question.key} if project.has_several_questions else {}),
                    "label": merge.label,
                    "into": merge.into,
                    "date": timezone.localdate(merge.at).isoformat(),
                    "agreement_before": found.figures(merge.before),
                }
                for found in findings
                for merge in found.merges
            ],
            "models": models,
            "files": files,
        }
        _add(archive, MANIFEST, json.dumps(manifest, ensure_ascii=False, indent=2) + "\n")
    return manifest, {
        split: [each.key for each in splitter.members(split) if each.key not in history.released]
        for split in report.sizes
    }


def _layout(project: Project, options: ReleaseOptions, contents: Contents) -> Layout:
    """Also settles which traits go out, since that depends on who is in the release."""
    wanted = tuple(dict.fromkeys(options.traits))
    shared = raters.shareable(project, list(contents.annotators.values()), wanted)
    contents.traits = {name: shared[person] for name, person in contents.annotators.items() if person in shared}
    contents.keys |= {"traits"} if wanted else set()
    soft = contents.soft_labels
    questions = tuple(shaping.written(each.question, soft.fields(key)) for key, each in contents.tallies.items())
    return Layout(native_key(project), questions=questions, traits=wanted)
