"""What is known of each of a release's questions, for the cards and the manifest."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from apps.adjudication.soft_labels import Posteriors
from apps.agreement.measures.summary import Summary
from apps.agreement.position import PositionBias, position_bias
from apps.agreement.report import overall
from apps.agreement.retests import WithOneself, with_oneself
from apps.agreement.scoring import scoring_of
from apps.core.wording import counted, joined
from apps.exchange.shaping import written
from apps.projects.models import Project
from apps.questions.models import Question
from apps.releases.merges import Merge, Merges
from apps.releases.prose import interval
from apps.releases.tallies import Tally


@dataclass(frozen=True)
class Findings:
    project: Project  # with the question in focus
    tally: Tally
    agreement: Summary
    merges: Sequence[Merge]
    posteriors: Posteriors | None  # None: it has no soft labels
    with_oneself: WithOneself | None
    position_bias: PositionBias | None
    labels: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))  # by split

    @classmethod
    def of(cls, project: Project, tally: Tally, merges: Merges, posteriors: Posteriors | None) -> "Findings":
        of_readers = with_oneself(project), position_bias(project)
        return cls(project, tally, overall(project), merges.measured(), posteriors, *of_readers)

    @property
    def question(self) -> Question:
        return self.project.question

    def who_was_asked(self) -> Iterator[str]:
        question, tally = self.question, self.tally
        if when := written(question).when:
            given = joined(f"“{key}” with {joined(labels, 'or')}" for key, labels in when.items())
            only = "applies only to" if tally.ruled_out else "was asked only of"
            yield f"It {only} readers who had answered {given}."
        if not question.is_required:
            yield "It was optional."
        if question.added_at:
            yield f"It was added on {question.added_at.date().isoformat()}, after the work had begun."
        if question.is_retired:
            yield "It has since been retired."
        readings = counted(tally.readings, "released reading")
        yield f"It is answered in {readings}, by {counted(len(tally.readers), 'annotator')}."
        if tally.ruled_out:
            yield (
                f"In {tally.ruled_out:,} of those, the earlier answers rule it out. Such values are in the files and "
                "count as votes, but not towards agreement."
            )
        if tally.never_asked:
            yield f"It was never asked of {counted(tally.never_asked, 'item')}."

    def of_the_readers(self) -> Iterator[str]:
        """Their agreement with themselves and their position bias, where those were measured."""
        if again := self.with_oneself:
            name, estimate = next(iter(again.measures.items()))
            title = scoring_of(self.question).title(name)
            if estimate.ci:
                figure = f"{estimate.value:.2f} ({interval(estimate.ci)})"
                yield f"In agreement with oneself, on {again.basis}, {title} was {figure}."
            else:
                yield f"Agreement with oneself, on {again.basis}, is undefined. {estimate.reason}"
        if self.position_bias:
            yield self.position_bias.sentence

    def figures(self, summary: Summary) -> dict[str, Any]:
        """Without the figures per pair, which name annotators."""
        titles = scoring_of(self.question).titles
        return {"items": summary.items, **{name: summary.measures[name].as_json() for name in titles}}

    def _position_figures(self) -> dict[str, Any] | None:
        """Without those per person, which name annotators."""
        bias = self.position_bias
        return bias.overall.as_json() | {"orders_look_random": bias.is_balanced} if bias else None

    def as_json(self) -> dict[str, Any]:
        question, tally = self.question, self.tally
        return {
            "key": question.key,
            "kind": question.kind_name,
            "prompt": question.prompt,
            "scale": question.scale,
            "labels": question.label_names,
            "required": question.is_required,
            "when": written(question).when,
            "finals": tally.finals,
            "readings": tally.readings,
            "annotators": len(tally.readers),
            "items_never_asked": tally.never_asked,
            "with_oneself": self.with_oneself and self.with_oneself.as_json(),
            "position_bias": self._position_figures(),
        }
