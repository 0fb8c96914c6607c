"""Keeping counter-speech out of proposals: the flagged posts that the stance model or a moderator excuses."""

from collections.abc import Sequence
from itertools import compress, islice
from typing import Any

from apps.core.language import is_foreign
from apps.core.wording import counted
from apps.review.models import Mark
from apps.review.models.marks import IN_DEFENCE, text_digest
from apps.review.pipeline import funnel
from apps.review.pipeline.funnel import GuardCheck
from workers.tasks.review_proposers import OnProgress, Proposer, Timeline

EXAMPLES_ASKED = 40
DEFENDS = "It reads as opposing, quoting or reporting what it mentions, so it was not counted."
# Without the kind, which whoever gives a second opinion on the post must not know.
MARKED = "A moderator has marked it, so it was not counted."


class Guard:
    def __init__(self, proposer: Proposer[Any], report: OnProgress) -> None:
        from workers.nlp import stance

        self._proposer, self._report = proposer, report
        self._stance_model = name = stance.model_name()
        # Otherwise made on first use, so that a run with nobody to propose never loads the stance model.
        self.check = funnel.earlier_check(proposer.key, name) if name else self._checked([])

    def excused(self, timeline: Timeline, flagged: Sequence[int]) -> dict[int, str]:
        """Why each of these posts does not count against its author, for those that do not."""
        marks = Mark.objects.filter(post__account=timeline.account, kind__in=IN_DEFENCE)
        marked, posts = set(marks.values_list("post", "digest")), timeline.posts
        found = {at: MARKED for at in flagged if (posts[at].pk, text_digest(posts[at].text)) in marked}
        rest = [at for at in flagged if at not in found]
        return found | dict.fromkeys(compress(rest, self.defends([posts[at].text for at in rest])), DEFENDS)

    def defends(self, texts: Sequence[str]) -> list[bool]:
        if not texts:
            return []
        if self.check is None:
            self.check = self._checked(self._ask(list(islice(self._proposer.examples(self._report), EXAMPLES_ASKED))))
        return self._ask(texts) if self.check.is_passed else [False] * len(texts)

    def caution(self, cited: Sequence[str]) -> str:
        """What a moderator must know of how these posts were screened. Empty if they all were."""
        if self.check and self.check.caution:
            return self.check.caution
        if not (foreign := sum(is_foreign(text, (), "en") for text in cited)):
            return ""
        posts = counted(foreign, "cited post was,cited posts were")
        return f"{posts} not screened for counter-speech, which is done only in English."

    def _checked(self, answers: list[bool]) -> GuardCheck:
        proposer = self._proposer
        return GuardCheck(proposer.key, self._stance_model, len(answers), answers.count(False), proposer.has_own_guard)

    def _ask(self, texts: Sequence[str]) -> list[bool]:
        from workers.nlp import stance

        answers = stance.defends(texts, lambda done, total, message: self._report(done, total))
        return [bool(each >= stance.CUT) for each in answers]
