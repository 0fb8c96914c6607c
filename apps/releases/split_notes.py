"""In words, how a release's splits came about."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from apps.core.wording import counted
from apps.projects.models import Project
from apps.releases.prose import listed, were
from apps.splits.drawing import TRAIN, Division, Plan


@dataclass(frozen=True)
class SplitNotes:
    project: Project
    plan: Plan
    division: Division
    ungrouped: int
    contested: int  # items on which earlier releases disagree
    forgotten: Sequence[str]  # releases whose splits are not known

    @property
    def _together(self) -> str:
        return f"the same text or the same “{self.plan.group}”" if self.plan.group else "the same text"

    @property
    def _drawn(self) -> int:
        """The items whose split was this release's to choose."""
        division = self.division
        return sum(division.sizes.values()) - division.fixed - division.joined

    def _how(self) -> Iterator[str]:
        division = self.division
        if division.fixed:
            yield f"{counted(division.fixed, 'item keeps its,items keep their')} split from an earlier release."
        if division.joined:
            verb = "follows" if division.joined == 1 else "follow"
            yield f"{counted(division.joined, 'new item')} {verb} an earlier one with {self._together}."
        if self._drawn and len(self.plan.shares) > 1:
            which = (
                f"The other {self._drawn:,} {were(self._drawn)}" if division.fixed + division.joined else "They were"
            )
            if division.as_trained:
                yield (
                    f"{which} drawn stratified by label: {division.as_trained:,} of those in dev and test when a "
                    f"tagger was trained, and any further ones with seed {self.plan.seed}."
                )
            else:
                yield f"{which} drawn with seed {self.plan.seed}, stratified by label."
        if division.divided:
            yield (
                f"Items with {self._together} are in one split, except in {counted(division.divided, 'block')} whose "
                "items earlier releases had placed apart."
            )
        elif len(division.sizes) > 1:
            yield f"Items with {self._together} are in one split."
        if self.project.has_served_uncertain and division.sizes.keys() - {TRAIN} and len(division.sizes) > 1:
            yield self._random_share()

    def for_the_methods(self) -> Iterator[str]:
        sizes = self.division.sizes
        if len(sizes) == 1:
            yield f"All items are in one split, {next(iter(sizes))}."
        else:
            yield f"The items are split into {listed(f'{name} ({n:,})' for name, n in sizes.items())}."
            yield from self._how()

    def for_the_card(self) -> Iterator[str]:
        division, plan = self.division, self.plan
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
                f"No record is left of the splits of the deleted {listed(self.forgotten)}, so an item may have had "
                "another split there."
            )
        if len(division.sizes) > 1 and division.largest > 1:
            yield (
                f"Items with {self._together} form {counted(division.blocks, 'block')}; the largest has "
                f"{counted(division.largest, 'item')}. Labels are balanced as far as whole blocks allow."
            )
        if division.divided:
            yield (
                "A new item in a divided block went where its text was already, or else to the first of train, dev "
                "and test that has items of the block."
            )
        if self.ungrouped and len(division.sizes) > 1:
            yield (
                f"“{plan.group}” is missing on {counted(self.ungrouped, 'item')}. Each counts as a group of its own, "
                "so two that belong together may be in different splits."
            )
        if division.oversized:
            held = " or ".join(list(plan.shares)[1:])
            yield f"{counted(division.oversized, 'block is,blocks are')} too large for the share of {held}."
        yield from self._sizes()
        if division.barred:
            yield (
                f"{counted(division.barred, 'item')} {were(division.barred)} kept out of test, because a tagger had "
                "learned from them or from related items."
            )
        if division.learned_test:
            yield (
                f"Too few items were left that no tagger had learned from, so test takes {division.learned_test:,} "
                "that one had, or whose related items it had. The model cards name the versions; those trained from "
                "here on hold out all of test."
            )

    def _sizes(self) -> Iterator[str]:
        division = self.division
        sizes = {
            name: (division.sizes.get(name, 0), division.aimed.get(name, 0)) for name in division.aimed | division.sizes
        }
        if missed := [f"{name} has {size:,} instead of {aim:,}" for name, (size, aim) in sizes.items() if size != aim]:
            causes = (
                (division.fixed + division.joined, "earlier releases"),
                (division.barred + division.as_trained, "earlier trainings"),
                (division.largest > 1, "whole blocks"),
            )
            given = listed(cause for applies, cause in causes if applies)
            yield f"The shares could not be met exactly{f', given {given}' if given else ''}: {listed(missed)}."
        if division.aimed != division.wanted:
            more = counted(division.aimed[TRAIN] - division.wanted[TRAIN], "more item")
            yield f"The random share has too few items for the shares asked, so train was to keep {more}."

    def _random_share(self) -> str:
        division = self.division
        held = [split for split in division.sizes if split != TRAIN]
        size, random = sum(division.sizes[split] for split in held), sum(division.random[split] for split in held)
        if random == size:
            return f"Every {listed(held)} item comes from the random share, which serving by uncertainty leaves alone."
        return (
            f"Of the {size:,} {listed(held)} items, {random:,} come from the random share. The others may have been "
            "served because a model was unsure of them."
        )
