"""Writes a release's zip."""

import hashlib
import json
import stat
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import asdict
from typing import IO, Any

from django.utils import timezone

from apps.agreement.measures.summary import Summary
from apps.agreement.report import overall
from apps.agreement.scoring import scoring_of
from apps.core.errors import Refused
from apps.formats import jsonl
from apps.formats.records import Layout, Record
from apps.jobs.running import Progress
from apps.projects.models import Project
from apps.releases import earlier, guidelines, methods, model_card
from apps.releases.collecting import collect
from apps.releases.data_card import DataCard
from apps.releases.merges import Merges
from apps.releases.options import ReleaseOptions
from apps.releases.split_notes import SplitNotes
from apps.releases.splitting import Splitter
from apps.splits.queries import SplitHistory
from apps.taggers.queries import versions

CARD, METHODS, GUIDELINES, MANIFEST = "README.md", "methods.md", "guidelines.md", "manifest.json"
NO_FINALS = (
    "There is no final to release yet. Items become final when their readers agree or an adjudicator rules, "
    "and are released only with their texts."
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
    kind, date = project.question.kind, timezone.localdate().isoformat()
    history, merging = SplitHistory.of(project), Merges(project)
    with closing(Splitter(options.plan, history)) as splitter, zipfile.ZipFile(target, "w") as archive:
        contents = collect(project, options, splitter, merging, progress)
        if not contents.finals:
            raise Refused(NO_FINALS)
        if contents.ungrouped == contents.items:
            raise Refused(
                f"No item to release has a value for “{options.group}”. Choose another group column, or none."
            )
        progress(0, 0, "Measuring agreement")
        agreement, merges = overall(project), merging.measured()
        progress(0, 0, "Drawing the splits")
        report = splitter.assign()
        included = [each for each in splitter.entries.values() if each.is_included]
        contested = sum(history.is_among(each, history.contested) for each in included)
        disputed = Counter(each.split for each in included if each.is_disputed)
        notes = SplitNotes(project, options.plan, report, contents.ungrouped, contested, earlier.forgotten(project))
        paragraph = methods.paragraph(project, options, contents, notes, agreement, merges)
        labels = {split: Counter[str]() for split in report.sizes}

        def records(split: str) -> Iterator[Record]:
            for done, record in enumerate(splitter.records(split)):
                if not done % 1000:
                    progress(done, report.sizes[split], f"Writing {split}")
                record.meta = contents.columns.typed(record.meta)
                if record.final and kind.has_labels:
                    labels[split].update(sorted(label for label, _ in kind.units(record.final.answer)))
                yield record

        files, layout = {}, Layout(kind.key, shape=kind.shape)
        for split in report.sizes:
            files[f"{split}.jsonl"] = _add(archive, f"{split}.jsonl", jsonl.write(records(split), layout, Counter()))

        models: list[dict[str, Any]] = []
        for version in versions(project).select_related("project"):
            progress(0, 0, "Writing the cards")
            overlap, path = model_card.overlap_of(version, splitter, contents.answered_at), model_card.path_of(version)
            files[path] = _add(archive, path, model_card.render(version, options.name, overlap, merges))
            models.append({"name": str(version), "card": path, "test_items_it_may_have_learned": overlap.test})
        rules = guidelines.publishable(project)
        if rules.text:
            files[GUIDELINES] = _add(archive, GUIDELINES, rules.text.rstrip() + "\n")
        cards = [each["card"] for each in models]
        card = DataCard(
            project, options, contents, notes, labels, disputed, agreement, merges, rules, paragraph, cards, date
        )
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
                {"name": split, "items": size, "disputed": disputed[split], "labels": labels[split]}
                for split, size in report.sizes.items()
            ],
            "split_notes": list(notes.for_the_card()),
            "finals": dict(contents.sources),
            "left_out": {cause: contents.left_out[cause] for cause in methods.causes(contents)},
            "withheld": contents.withheld,
            "agreement": _figures(project, agreement),
            "merges": [
                {
                    "label": merge.label,
                    "into": merge.into,
                    "date": timezone.localdate(merge.at).isoformat(),
                    "agreement_before": _figures(project, merge.before),
                }
                for merge in merges
            ],
            "models": models,
            "files": files,
        }
        _add(archive, MANIFEST, json.dumps(manifest, ensure_ascii=False, indent=2) + "\n")
    return manifest, {
        split: [each.key for each in splitter.members(split) if each.key not in history.released] for split in labels
    }


def _figures(project: Project, summary: Summary) -> dict[str, Any]:
    """Without the figures per pair, which name annotators."""
    return {
        "items": summary.items,
        **{name: summary.measures[name].as_json() for name in scoring_of(project.question).titles},
    }
