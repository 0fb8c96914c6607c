"""Writing a release's zip, and reading from a stored one."""

import hashlib
import json
import stat
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import asdict
from typing import IO, Any

from django.core.files.storage import default_storage
from django.utils import timezone

from apps.agreement.kinds import scoring_of
from apps.agreement.report import overall
from apps.corpus.answers import kind_of
from apps.exchange.models import Release
from apps.exchange.releases import guidelines, methods, model_card
from apps.exchange.releases.collecting import collect
from apps.exchange.releases.data_card import DataCard
from apps.exchange.releases.options import ReleaseOptions
from apps.exchange.releases.splitting import TEST, Splitter
from apps.formats import jsonl
from apps.formats.records import Layout, Record
from apps.jobs.running import Progress
from apps.projects.errors import Refused
from apps.projects.models import Project
from apps.taggers.queries import versions

CARD, METHODS, GUIDELINES, MANIFEST = "README.md", "methods.md", "guidelines.md", "manifest.json"
NO_FINALS = "There is no final to release yet. Items become final when their readers agree or an adjudicator rules."


class _Writer:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self.files: dict[str, dict[str, Any]] = {}

    def add(self, path: str, content: Iterable[bytes] | str) -> None:
        # With no date given, an entry has the format's first, and so tells no time.
        entry = zipfile.ZipInfo(path)
        entry.compress_type, entry.external_attr = zipfile.ZIP_DEFLATED, (stat.S_IFREG | 0o644) << 16
        digest = hashlib.sha256()
        with self._archive.open(entry, "w", force_zip64=not isinstance(content, str)) as member:
            for chunk in [content.encode()] if isinstance(content, str) else content:
                digest.update(chunk)
                member.write(chunk)
        self.files[path] = {"bytes": entry.file_size, "sha256": digest.hexdigest()}


def write(target: IO[bytes], project: Project, options: ReleaseOptions, progress: Progress) -> dict[str, Any]:
    """Return the manifest."""
    kind, date = kind_of(project), timezone.localdate().isoformat()
    with closing(Splitter(options.seed)) as splitter, zipfile.ZipFile(target, "w") as archive:
        contents = collect(project, options, splitter, progress)
        if not contents.items:
            raise Refused(NO_FINALS)
        if contents.ungrouped == contents.items:
            raise Refused(f"No final item has a value for “{options.group}”. Choose another group column, or none.")
        progress(0, 0, "Measuring agreement")
        agreement = overall(project)
        progress(0, 0, "Drawing the splits")
        division = splitter.divide(options.shares)
        paragraph = methods.paragraph(project, options, contents, division, agreement)
        writer, labels = _Writer(archive), {split: Counter[str]() for split in division.sizes}

        def records(split: str) -> Iterator[Record]:
            for done, record in enumerate(splitter.records(split)):
                if not done % 1000:
                    progress(done, division.sizes[split], f"Writing {split}")
                record.meta = contents.columns.typed(record.meta)
                labels[split].update(label for label, _ in (kind.units(record.final.answer) if record.final else ()))
                yield record

        for split in division.sizes:
            writer.add(f"{split}.jsonl", jsonl.write(records(split), Layout(answer_key=kind.key), Counter()))

        models: list[dict[str, Any]] = []
        for version in versions(project).select_related("project"):
            progress(0, 0, "Writing the cards")
            answered, path = splitter.answered_by(version.created_at.timestamp()), model_card.path_of(version)
            exposure = model_card.exposure(version, division.sizes, answered)
            writer.add(path, model_card.render(version, options.name, exposure))
            overlap = answered[TEST] if version.learned_from else 0
            models.append({"name": str(version), "card": path, "test_items_it_may_have_learned": overlap})
        rules = guidelines.publishable(project)
        if rules.text:
            writer.add(GUIDELINES, rules.text.rstrip() + "\n")
        cards = [each["card"] for each in models]
        card = DataCard(project, options, contents, division, labels, agreement, rules, paragraph, cards, date)
        writer.add(CARD, card.render())
        writer.add(METHODS, paragraph + "\n")
        manifest = {
            "project": project.slug,
            "task": project.task,
            "date": date,
            "options": asdict(options),
            "items": contents.items,
            "annotators": len(contents.annotators),
            "splits": [
                {"name": split, "items": size, "labels": labels[split]} for split, size in division.sizes.items()
            ],
            "split_notes": list(card.split_notes()),
            "finals": dict(contents.sources),
            "left_out": {cause: contents.left_out[cause] for cause in methods.LEFT_OUT},
            "withheld": contents.withheld,
            # Not the pairs, which are by name.
            "agreement": {
                "items": agreement.items,
                **{name: agreement.measures[name].as_json() for name in scoring_of(project).titles},
            },
            "models": models,
            "files": dict(writer.files),
        }
        writer.add(MANIFEST, json.dumps(manifest, ensure_ascii=False, indent=2) + "\n")
    return manifest


def _lost(release: Release, how: str) -> Refused:
    return Refused(
        f"The file of release {release} {how}. Restore “{release.file}” in the file storage from a backup, or delete "
        "the release and make another."
    )


def _open(release: Release) -> IO[bytes]:
    try:
        return default_storage.open(release.file)
    except FileNotFoundError:
        raise _lost(release, "is missing") from None


def open_verified(release: Release) -> IO[bytes]:
    """The caller closes it."""
    file, digest = _open(release), hashlib.sha256()
    while block := file.read(1 << 20):
        digest.update(block)
    if digest.hexdigest() != release.sha256:
        file.close()
        raise _lost(release, "no longer has its checksum")
    file.seek(0)
    return file


def read_texts(release: Release, paths: Iterable[str]) -> dict[str, str]:
    try:
        with _open(release) as file, zipfile.ZipFile(file) as archive:
            return {path: archive.read(path).decode() for path in paths}
    except (zipfile.BadZipFile, zlib.error, KeyError):
        raise _lost(release, "is damaged") from None


def item_keys(release: Release) -> Iterator[str]:
    with _open(release) as file, zipfile.ZipFile(file) as archive:
        for split in release.manifest["splits"]:
            with archive.open(f"{split['name']}.jsonl") as lines:
                yield from (json.loads(line)["id"] for line in lines)
