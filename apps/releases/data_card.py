"""A release's README.md, with the front matter that the Hugging Face Hub and `datasets` read."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from apps.annotation.traits import SMALLEST_GROUP
from apps.core.markdown import literal
from apps.core.wording import counted, joined, percent
from apps.corpus.withholding import WITHHELD
from apps.formats.records import ANSWERS, Layout
from apps.projects.models import Project
from apps.releases import methods, question_card
from apps.releases.collecting import Contents
from apps.releases.features import features
from apps.releases.findings import Findings
from apps.releases.guidelines import Guidelines
from apps.releases.names import NAME
from apps.releases.options import ReleaseOptions
from apps.releases.prose import bullets, document, hub_task, table
from apps.releases.split_notes import SplitNotes
from apps.splits.assignment import DEV

# The Hub's ids for the licences that data commonly has. It refuses a card with an id that it does not know.
_HUB_LICENCES = re.compile(
    r"cc0-1\.0|cc-by(-sa|-nc|-nd|-nc-sa|-nc-nd)?-4\.0|cc-by(-sa|-nc|-nc-sa)?-3\.0|odbl|odc-by|pddl|mit|apache-2\.0"
)

_MODEL_FILES = {"card": "A tagger’s model card", "prompt": "A language model’s prompt"}
_KEYS = {
    "parts": "Where a line has `parts`, its `text` is their texts joined by blank lines.",
    "soft_labels": "`soft_labels` has, for each question with labels, the number of `votes`, each label’s part of "
    "them in `shares`, and its `posteriors` where a model could be fitted. They rest on the readings alone. The "
    "posteriors are not calibrated.",
    "shown_order": "A reading’s `shown_order` lists the candidates as that reader saw them.",
    "retests": "`retests` are the same person’s later readings of the item, and are never votes.",
    "traits": "A reading’s `traits` are its annotator’s.",
}


@dataclass(frozen=True)
class DataCard:
    project: Project
    options: ReleaseOptions
    contents: Contents
    splits: SplitNotes
    layout: Layout
    disputed: Counter[str]  # by split
    findings: Sequence[Findings]
    guidelines: Guidelines
    methods: str
    models: Sequence[Mapping[str, Any]]  # as in the manifest
    date: str

    def render(self) -> str:
        options, contents = self.options, self.contents
        sources = [
            (how.capitalize(), contents.sources[source])
            for source, how in methods.SOURCES.items()
            if contents.sources[source]
        ]
        left_out = [(why.capitalize(), contents.left_out[cause]) for cause, why in methods.causes(contents).items()]
        annotation = [
            "## Annotation",
            literal(self.methods),
            table(["Finals in the release", "Items"], sources) if sources else "",
            table(["Readings per item", "Items"], sorted(contents.items_by_readings.items())),
            table(["Left out", "Items"], left_out),
        ]
        parts = [
            f"# {literal(self.project.name)}, {literal(options.name)}",
            options.description,
            f"{counted(contents.items, 'item')}, released on {self.date}.",
            f"{counted(contents.disputed, 'of them is,of them are')} in dispute, with votes and no final."
            if contents.disputed
            else "",
            "This data may hold hurtful text." if self.project.is_harmful else "",
            "## Source and credit",
            options.credit or "Not stated.",
            "## Licence",
            literal(options.licence) or "Not stated. Ask the publisher before you use or share the data.",
            "## Splits",
            self._sizes(),
            bullets(self.splits.for_the_card()),
            *self._questions(annotation),
            "## Privacy",
            bullets(self._privacy()),
            "## Files",
            *self._files(),
        ]
        return document(parts, self._front_matter())

    def _front_matter(self) -> dict[str, Any]:
        questions, contents = [each.question for each in self.findings], self.contents
        licence = "-".join(self.options.licence.lower().split())
        files = [
            {"split": "validation" if name == DEV else name, "path": f"{name}.jsonl"}
            for name in self.splits.report.sizes
        ]
        return {
            "pretty_name": " ".join(f"{self.project.name}, {self.options.name}".split()),
            "license": licence if _HUB_LICENCES.fullmatch(licence) else "other" if licence else "unknown",
            "task_categories": list(dict.fromkeys(map(hub_task, questions))),
            "configs": [{"config_name": "default", "data_files": files}],
            "dataset_info": {"features": features(questions, self.layout, contents.columns, contents.keys)},
        }

    def _sizes(self) -> str:
        head, shares = ["Split", "Items", "Share", "Asked for"], self.options.plan.shares
        rows = [
            [name, size, percent(size / self.contents.items), f"{shares.get(name, 0)}%", self.disputed[name]]
            for name, size in self.splits.report.sizes.items()
        ]
        # A split that grows while the finals stand still is filled with disputes, on which nothing can be scored.
        return table([*head, "In dispute"], rows) if self.disputed else table(head, [row[:-1] for row in rows])

    def _labels(self, found: Findings, heading: str) -> list[str]:
        splits = list(self.splits.report.sizes)
        return [heading, *question_card.labels(found, splits)] if found.question.kind.has_labels else []

    def _agreement(self, found: Findings, heading: str) -> list[str]:
        figures = question_card.agreement(found, methods.settling(self.contents))
        return [heading, *figures, *question_card.merges(found)] if found.question.kind.makes_disputes else []

    def _questions(self, annotation: list[str]) -> Iterator[str]:
        """Around or after the section on annotation."""
        if not self.project.has_several_questions:
            [only] = self.findings
            yield from [*self._labels(only, "## Labels"), *annotation, *self._agreement(only, "## Agreement")]
            return
        yield from annotation
        for found in self.findings:
            yield f"## Question: {literal(found.question.key)}"
            yield from question_card.introduction(found)
            yield from [*self._labels(found, "### Labels"), *self._agreement(found, "### Agreement")]

    def _traits(self) -> Iterator[str]:
        contents = self.contents
        if not self.layout.traits:
            yield "No traits of the annotators, such as their age, are included."
            return
        yield (
            f"The publisher chose to include the annotators’ {joined(f'“{name}”' for name in self.layout.traits)}. "
            f"Each value, and each combination of values, is shared by {SMALLEST_GROUP} annotators or more: "
            "rarer values are pooled as “others”, and numbers may be given as ranges."
        )
        if without := len(contents.annotators) - len(contents.traits):
            yield (
                f"{counted(without, 'annotator has,annotators have')} no traits here, so that no rare combination "
                "points to a person. Figures by trait therefore leave out the smaller groups."
            )

    def _free_text(self) -> Iterator[str]:
        free_text = self.contents.free_text
        if free_text.left_out:
            keys = joined(f"“{key}”" for key in free_text.left_out)
            yield f"The free-text answers to {keys} are left out, since they may quote or name people."
        if free_text.included:
            yield (
                f"The free-text answers to {joined(f'“{key}”' for key in free_text.included)} are included, with "
                f"{counted(free_text.names, 'user name')} replaced by {NAME}. They were not checked for other "
                "personal data."
            )

    def _privacy(self) -> Iterator[str]:
        contents, guidelines = self.contents, self.guidelines
        if contents.annotators:
            yield (
                f"The files name {counted(len(contents.annotators), 'annotator')} by pseudonym. Pseudonyms were drawn "
                "at random for this release, and no key was kept."
            )
        yield "Comments, notes, flags, times and the names of adjudicators are left out."
        yield from self._traits() if contents.annotators else ()
        yield from self._free_text()
        names = [f"“{name}”" for name in contents.columns.names]
        yield f"The metadata is limited to {joined(names)}." if names else "No metadata is included."
        if contents.withheld:
            yield (
                f"The text of {counted(contents.withheld, 'sampled post')} reads {WITHHELD}, since a verbatim post can "
                "be traced to its author. Such items have their labels, and no metadata."
            )
        if contents.withheld < contents.items:
            yield "Ids and texts are otherwise as they were imported, and were not checked for personal data."
        changes = (
            (guidelines.quotations, "quotation", f"of sampled posts replaced by {WITHHELD}"),
            (guidelines.names, "user name", f"replaced by {NAME}"),
            (guidelines.notes, "note", "on adjudicated examples removed"),
        )
        if made := [f"{counted(count, noun)} {how}" for count, noun, how in changes if count]:
            yield f"The guidelines have {joined(made)}."

    def _files(self) -> Iterator[str]:
        revision = f", revision {self.guidelines.revision}" if self.guidelines.revision else ""
        files = [
            (", ".join(f"{name}.jsonl" for name in self.splits.report.sizes), "One item per line"),
            *([("guidelines.md", f"The annotators’ guidelines{revision}")] if self.guidelines.text else []),
            ("methods.md", "The paragraph under Annotation"),
            *((model[key], what) for model in self.models for key, what in _MODEL_FILES.items() if key in model),
            ("manifest.json", "The options, the counts, and the SHA-256 of every other file"),
        ]
        yield table(["File", "Content"], files, words=2)
        yield (
            "A line has `id` and `text` and, unless the item is in dispute, `final`, whose "
            f"`{self.layout.answer_key}` is the settled answer. Where they apply, it also has `meta`, `mention`, "
            "`calibration_round`, and `annotations`: each reader’s own answer, with its `purpose` if it was no plain "
            "reading, and the `prelabel` that was on screen. Offsets count Unicode code points, end exclusive."
        )
        if self.layout.answer_key == ANSWERS:
            yield (
                "`answers` has a value under each question’s key. A key is absent, and `None` in `datasets`, where the "
                "question did not apply, was passed over or was never asked. A unanimous final has only the values "
                "that every reader gave."
            )
        yield " ".join(about for key, about in _KEYS.items() if key in self.contents.keys)
        if mixed := self.contents.columns.mixed:
            names = literal(joined(f"“{name}”" for name in mixed))
            yield f"Values of {names} are nested or of mixed types, and are written as text."
        renamed = "  # dev is called validation" if DEV in self.splits.report.sizes else ""
        settled = '\nsettled = data.filter(lambda item: item["final"] is not None)' if self.contents.disputed else ""
        loading = f'data = load_dataset("this/folder"){renamed}{settled}'
        yield f"```python\nfrom datasets import load_dataset\n\n{loading}\n```"
