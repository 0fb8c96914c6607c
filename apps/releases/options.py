import re
from collections.abc import Sequence
from dataclasses import dataclass

from apps.core.errors import Refused
from apps.exchange.raters import check_traits
from apps.exchange.shaping import free_text_keys
from apps.exchange.withholding import withheld_count
from apps.projects.models import Project
from apps.splits.assignment import SplitOptions

MAX_SEED = 2**31 - 1
MAX_PROSE = 10_000
MAX_LICENCE = 120
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,79}")


@dataclass(frozen=True)
class ReleaseOptions:
    name: str
    description: str = ""
    credit: str = ""  # where the texts come from, and who is to be credited
    licence: str = ""
    columns: Sequence[str] = ()  # of the metadata; any other stays out
    group: str = ""
    dev_percent: int = 10
    test_percent: int = 10
    seed: int = 0
    traits: Sequence[str] = ()  # of the raters; any other stays out
    free_text: Sequence[str] = ()  # the keys of the free-text questions whose answers go out

    @property
    def plan(self) -> SplitOptions:
        return SplitOptions(self.group, self.dev_percent, self.test_percent, self.seed)

    def check(self, project: Project) -> None:
        if not _NAME.fullmatch(self.name):
            raise Refused(
                f"“{self.name[:100]}” cannot be a release's name. Use up to 80 letters, digits, dots, hyphens and "
                "underscores, and begin with a letter or a digit, as in v1.0."
            )
        if min(self.dev_percent, self.test_percent) < 0 or self.dev_percent + self.test_percent > 100:
            raise Refused(
                f"Dev and test cannot take {self.dev_percent}% and {self.test_percent}%. Give each 0% or more, and "
                "both together at most 100%."
            )
        if not 0 <= self.seed <= MAX_SEED:
            raise Refused(f"The seed must be a whole number from 0 to {MAX_SEED:,}, not {self.seed}.")
        for what, text, most in (
            ("description", self.description, MAX_PROSE),
            ("source and credit", self.credit, MAX_PROSE),
            ("licence", self.licence, MAX_LICENCE),
        ):
            if len(text) > most:
                raise Refused(f"The {what} has {len(text):,} characters. Shorten it to {most:,}.")
        for column in (*self.columns, *filter(None, [self.group])):
            if column not in project.meta_keys:
                known = ", ".join(project.meta_keys[:30]) or "none"
                raise Refused(f"The items have no metadata column “{column}”. They have: {known}.")
        check_traits(project, self.traits)
        self._check_free_text(project)

    def _check_free_text(self, project: Project) -> None:
        keys = free_text_keys(project)
        if unknown := [key for key in self.free_text if key not in keys]:
            known = ", ".join(keys) or "none"
            raise Refused(f"There is no free-text question “{unknown[0][:80]}”. The project has: {known}.")
        if self.free_text and withheld_count(project):
            raise Refused(
                "Free text may quote the project’s sampled posts, which are withheld, so it cannot be released."
            )
        if not self.free_text and len(keys) == len(project.question_list):
            raise Refused(
                "Every question here takes free text, which a release leaves out unless you include it (--free-text)."
            )
