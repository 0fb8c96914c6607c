"""Free-text answers may quote the item or name people, so a release holds only those that are asked for."""

from collections.abc import Collection

from apps.exchange import shaping
from apps.formats.records import Answer, Record
from apps.projects.models import Project
from apps.releases.names import Usernames


class FreeText:
    def __init__(self, project: Project, included: Collection[str]) -> None:
        keys = shaping.free_text_keys(project)
        self.included = [key for key in keys if key in included]
        self.left_out = [key for key in keys if key not in included]
        self.names = 0  # how many were replaced
        self._usernames = Usernames(project) if self.included else None

    def clear(self, record: Record) -> None:
        """Make it fit to be published."""
        if self.left_out:
            shaping.leave_out(record, self.left_out)
        if self.included:
            shaping.rewrite(record, self._masked)

    def _masked(self, answer: Answer) -> Answer:
        assert self._usernames
        masked = {key: self._usernames.mask(answer[key]) for key in self.included if key in answer}
        self.names += sum(count for _, count in masked.values())
        return answer | {key: text for key, (text, _) in masked.items()}
