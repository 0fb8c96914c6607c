"""Sentences on how a release's splits came about, for its data card and methods paragraph."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from apps.core.wording import counted, joined
from apps.projects.models import Project
from apps.releases.prose import were
from apps.splits.assignment import TRAIN, SplitOptions, SplitReport


@dataclass(frozen=True)
class SplitNotes:
    project: Project
    plan: SplitOptions
    report: SplitReport
    ungrouped: int
    contested: int  # items on which earlier releases disagree
    forgotten: Sequence[str]  # releases whose splits are not known

    @property
    def _together(self) -> str:
        return f"the same text or the same “{self.plan.group}”" if self.plan.group else "the same text"

    @property
    def _has_labels(self) -> bool:
        return any(question.kind.has_labels for question in self.project.question_list)

    @property
    def _newly_assigned(self) -> int:
        """The items whose split was this release's to choose."""
        report = self.report
        return sum(report.sizes.values()) - report.fixed - report.followers

    def _how(self) -> Iterator[str]:
        report = self.report
        if report.fixed:
            yield f"{counted(report.fixed, 'item keeps its,items keep their')} split from an earlier release."
        if report.followers:
            verb = "follows" if report.followers == 1 else "follow"
            yield f"{counted(report.followers, 'new item')} {verb} an earlier one with {self._together}."
        if self._newly_assigned and len(self.plan.shares) > 1:
            which = (
                f"The other {self._newly_assigned:,} {were(self._newly_assigned)}"
                if report.fixed + report.followers
                else "They were"
            )
            by = "the labels of all questions together" if self.project.has_several_questions else "label"
            stratified = f"stratified by {by}" if self._has_labels else "at random"
            if report.as_trained:
                yield (
                    f"{which} drawn {stratified}: {report.as_trained:,} of those in dev and test when a "
                    f"tagger was trained, and any further ones with seed {self.plan.seed}."
                )
            else:
                yield f"{which} drawn with seed {self.plan.seed}, {stratified}."
        if report.divided:
            yield (
                f"Items with {self._together} are in one split, except in {counted(report.divided, 'block')} whose "
                "items earlier releases had placed apart."
            )
        elif len(report.sizes) > 1:
            yield f"Items with {self._together} are in one split."
        if self.project.has_served_uncertain and report.sizes.keys() - {TRAIN} and len(report.sizes) > 1:
            yield self._random_share()

    def for_the_methods(self) -> Iterator[str]:
        sizes = self.report.sizes
        if len(sizes) == 1:
            yield f"All items are in one split, {next(iter(sizes))}."
        else:
            yield f"The items are split into {joined(f'{name} ({n:,})' for name, n in sizes.items())}."
            yield from self._how()

    def for_the_card(self) -> Iterator[str]:
        report, plan = self.report, self.plan
        how = " ".join(self._how())
        if how:
            yield how.replace("They were drawn", "The splits were drawn", 1)
        if self.contested:
            yield (
                f"Earlier releases disagree on the split of {counted(self.contested, 'item')}. Each has the one that "
                "it was last released in, so scores on the releases before that cannot be compared with this one’s."
            )
        if self.forgotten:
            yield (
                f"No record is left of the splits of the deleted {joined(self.forgotten)}, so an item may have had "
                "another split there."
            )
        if len(report.sizes) > 1 and report.largest > 1:
            yield (
                f"Items with {self._together} form {counted(report.blocks, 'block')}; the largest has "
                f"{counted(report.largest, 'item')}."
            ) + (" Labels are balanced as far as whole blocks allow." if self._has_labels else "")
        if report.divided:
            yield (
                "A new item in a divided block went where its text was already, or else to the first of train, dev "
                "and test that has items of the block."
            )
        if self.ungrouped and len(report.sizes) > 1:
            yield (
                f"“{plan.group}” is missing on {counted(self.ungrouped, 'item')}. Each counts as a group of its own, "
                "so two that belong together may be in different splits."
            )
        if report.oversized:
            held = " or ".join(list(plan.shares)[1:])
            yield f"{counted(report.oversized, 'block is,blocks are')} too large for the share of {held}."
        yield from self._sizes()
        if report.kept_from_test:
            yield (
                f"{counted(report.kept_from_test, 'item was,items were')} kept out of test, because a tagger had "
                "learned from them or from related items."
            )
        if report.learned_test:
            yield (
                f"Too few items were left that no tagger had learned from, so test takes {report.learned_test:,} "
                "that one had, or whose related items it had. The model cards name the versions; those trained from "
                "here on hold out all of test."
            )

    def _sizes(self) -> Iterator[str]:
        report = self.report
        sizes = {
            name: (report.sizes.get(name, 0), report.targets.get(name, 0)) for name in report.targets | report.sizes
        }
        if missed := [f"{name} has {size:,} instead of {aim:,}" for name, (size, aim) in sizes.items() if size != aim]:
            causes = (
                (report.fixed + report.followers, "earlier releases"),
                (report.kept_from_test + report.as_trained, "earlier trainings"),
                (report.largest > 1, "whole blocks"),
            )
            given = joined(cause for applies, cause in causes if applies)
            yield f"The shares could not be met exactly{f', given {given}' if given else ''}: {joined(missed)}."
        if report.targets != report.wanted:
            more = counted(report.targets[TRAIN] - report.wanted[TRAIN], "more item")
            yield f"The random share has too few items for the shares asked, so train was to keep {more}."

    def _random_share(self) -> str:
        report = self.report
        held = [split for split in report.sizes if split != TRAIN]
        size, random = sum(report.sizes[split] for split in held), sum(report.random[split] for split in held)
        if random == size:
            return f"Every {joined(held)} item comes from the random share, which serving by uncertainty leaves alone."
        return (
            f"Of the {size:,} {joined(held)} items, {random:,} come from the random share. The others may have been "
            "served because a model was unsure of them."
        )
