"""A release's README.md, with the front matter that the Hugging Face Hub and `datasets` read."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.utils import timezone

from apps.agreement.measures.summary import Summary
from apps.agreement.scoring import scoring_of
from apps.core.markdown import literal
from apps.core.wording import counted, joined, percent
from apps.exchange.withholding import WITHHELD
from apps.projects.models import Project
from apps.releases import methods
from apps.releases.collecting import Contents
from apps.releases.features import features
from apps.releases.guidelines import Guidelines
from apps.releases.merges import Merge
from apps.releases.names import NAME
from apps.releases.options import ReleaseOptions
from apps.releases.prose import bullets, document, hub_task, interval, table
from apps.releases.split_notes import SplitNotes
from apps.splits.assignment import DEV

# The Hub's ids for the licences that data commonly has. It refuses a card with an id that it does not know.
_HUB_LICENCES = re.compile(
    r"cc0-1\.0|cc-by(-sa|-nc|-nd|-nc-sa|-nc-nd)?-4\.0|cc-by(-sa|-nc|-nc-sa)?-3\.0|odbl|odc-by|pddl|mit|apache-2\.0"
)


@dataclass(frozen=True)
class DataCard:
    project: Project
    options: ReleaseOptions
    contents: Contents
    splits: SplitNotes
    labels: Mapping[str, Counter[str]]  # by split
    disputed: Counter[str]  # by split
    agreement: Summary
    merges: Sequence[Merge]
    guidelines: Guidelines
    methods: str
    models: Sequence[str]  # the paths of their cards
    date: str

    def render(self) -> str:
        options, contents = self.options, self.contents
        sources = [
            (how.capitalize(), contents.sources[source])
            for source, how in methods.SOURCES.items()
            if contents.sources[source]
        ]
        left_out = [(why.capitalize(), contents.left_out[cause]) for cause, why in methods.causes(contents).items()]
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
            *(["## Labels", *self._labels(), *self._shares()] if self.project.question.kind.has_labels else []),
            "## Annotation",
            literal(self.methods),
            table(["Finals in the release", "Items"], sources),
            table(["Readings per item", "Items"], sorted(contents.items_by_readings.items())),
            table(["Left out", "Items"], left_out),
            "## Agreement",
            *self._agreement(),
            *self._merges(),
            "## Privacy",
            bullets(self._privacy()),
            "## Files",
            *self._files(),
        ]
        return document(parts, self._front_matter())

    def _front_matter(self) -> dict[str, Any]:
        question = self.project.question
        licence = "-".join(self.options.licence.lower().split())
        files = [
            {"split": "validation" if name == DEV else name, "path": f"{name}.jsonl"}
            for name in self.splits.report.sizes
        ]
        return {
            "pretty_name": " ".join(f"{self.project.name}, {self.options.name}".split()),
            "license": licence if _HUB_LICENCES.fullmatch(licence) else "other" if licence else "unknown",
            "task_categories": [hub_task(question)],
            "configs": [{"config_name": "default", "data_files": files}],
            "dataset_info": {
                "features": features(question, self.contents.columns, has_mentions=self.contents.has_mentions)
            },
        }

    def _sizes(self) -> str:
        head, shares = ["Split", "Items", "Share", "Asked for"], self.options.plan.shares
        rows = [
            [name, size, percent(size / self.contents.items), f"{shares.get(name, 0)}%", self.disputed[name]]
            for name, size in self.splits.report.sizes.items()
        ]
        # A split that grows while the finals stand still is filled with disputes, on which nothing can be scored.
        return table([*head, "In dispute"], rows) if self.disputed else table(head, [row[:-1] for row in rows])

    def _labels(self) -> Iterator[str]:
        about = {label.name: label.description for label in self.project.question.label_list if not label.set_apart}
        head, rows = ["Label", "Meaning"], [[name, meaning] for name, meaning in about.items()]
        words = 2 if any(about.values()) else 1
        kind = self.project.question.kind
        yield f"The {kind.noun if kind.marks_text else 'item'}s with each label, by their finals."
        counts = [[*row[:words], *(uses[row[0]] for uses in self.labels.values())] for row in rows]
        yield table([*head[:words], *self.labels], counts, words=words)

    def _shares(self) -> Iterator[str]:
        contents = self.contents
        if not contents.disputed:
            return
        yield (
            f"The share of the items with each label, without the {counted(contents.disputed, 'disputed item')} and "
            "with them. By majority, a disputed item has a label if more than half of its readers gave it; by votes, "
            "each reader’s answer counts as an equal part of the item."
        )
        rows = [
            [
                name,
                percent(contents.by_final[name] / contents.finals),
                percent((contents.by_final[name] + contents.by_majority[name]) / contents.items),
                percent((contents.by_final[name] + contents.by_votes.get(name, 0)) / contents.items),
            ]
            for name in self.project.question.label_names
            if name not in self.project.question.set_apart_labels or name in contents.by_votes
        ]
        if contents.no_majority and self.project.question.kind.is_single:
            rows.append(["(no majority)", "", percent(contents.no_majority / contents.items), ""])
        yield table(["Label", "Finals only", "With disputed, by majority", "With disputed, by votes"], rows)

    def _merges(self) -> Iterator[str]:
        if not self.merges:
            return
        scoring = scoring_of(self.project.question)
        yield "### Merged labels"
        yield (
            "The files and the figures above have the labels as they are after merging, in finals and in readers’ "
            "answers alike. So a final whose `source` is `unanimous` may have been a dispute before. Each figure "
            "below rests on the readings that there were at the time."
        )
        rows = []
        for merge in self.merges:
            each = merge.before.measures[scoring.headline]
            figure = f"{each.value:.2f} ({interval(each.ci)})" if each.ci else "undefined"
            rows.append([merge.label, merge.into, timezone.localdate(merge.at).isoformat(), figure, merge.before.items])
        yield table(
            ["Label", "Merged into", "On", f"{scoring.titles[scoring.headline]} before", "Items"], rows, words=3
        )

    def _agreement(self) -> Iterator[str]:
        scoring = scoring_of(self.project.question)
        estimates = [(title, self.agreement.measures[name]) for name, title in scoring.titles.items()]
        if not any(estimate.ci for _, estimate in estimates):
            yield literal(
                " ".join(methods.agreement_sentences(self.project, self.agreement, is_merged=bool(self.merges)))
            )
            return
        yield (
            "Of the whole project, items left out of the release included, from blind readings before adjudication. "
            + literal(scoring.about_measures)
        )
        rows = [
            (title, f"{each.value:.2f}", interval(each.ci), each.n)
            if each.ci
            else (title, "undefined", each.reason, each.n)
            for title, each in estimates
        ]
        yield table(["Measure", "Value", "95% interval", "Items"], rows)

    def _privacy(self) -> Iterator[str]:
        contents, guidelines = self.contents, self.guidelines
        if contents.annotators:
            yield (
                f"The files name {counted(len(contents.annotators), 'annotator')} by pseudonym. Pseudonyms were drawn "
                "at random for this release, and no key was kept."
            )
        yield "Comments, notes, flags, times and the names of adjudicators are left out."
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
            *((path, "A tagger’s model card") for path in self.models),
            ("manifest.json", "The options, the counts, and the SHA-256 of every other file"),
        ]
        yield table(["File", "Content"], files, words=2)
        yield (
            "A line has `id` and `text` and, unless the item is in dispute, `final`, whose "
            f"`{self.project.question.key}` is the settled answer. Where they apply, it also has `meta`, `mention`, "
            "`calibration_round`, and `annotations`: each reader’s own answer, with its `purpose` if it was no plain "
            "reading, and the `prelabel` that was on screen. Offsets count Unicode code points, end exclusive."
        )
        if mixed := self.contents.columns.mixed:
            names = literal(joined(f"“{name}”" for name in mixed))
            yield f"Values of {names} are nested or of mixed types, and are written as text."
        renamed = "  # dev is called validation" if DEV in self.splits.report.sizes else ""
        settled = '\nsettled = data.filter(lambda item: item["final"] is not None)' if self.contents.disputed else ""
        loading = f'data = load_dataset("this/folder"){renamed}{settled}'
        yield f"```python\nfrom datasets import load_dataset\n\n{loading}\n```"
