import pytest

from apps.review.marks.queries import awaiting, lessons
from apps.review.models import Post, Rule
from apps.review.models.marks import text_digest
from tests.apps.review.cases.conftest import Desk


class MarkingDesk(Desk):
    def _about(self, post, kind):
        return {"post_id": post, "kind": kind, "digest": text_digest(Post.objects.get(pk=post).text)}

    def mark(self, who, case, post, kind="counter-speech", **changes):
        return self.post(who, "case-mark", case, **self._about(post, kind) | changes)

    def opine(self, who, post, kind):
        return self.post(who, "opinion-give", **self._about(post, kind))

    def agreed(self, kind, text=None):
        """A case with a post that Ann marks or ticks, and on which Ben's second opinion is the same."""
        case = self.propose()
        post = self.posts(case.account)[0]
        if text:
            Post.objects.filter(pk=post).update(text=text)
        if kind != "breach":
            assert self.mark("ann", case, post, kind).status_code == 200
        assert self.decide("ann", case, "mute" if kind == "breach" else "no-action").status_code == 200
        assert self.opine("ben", post, kind).status_code == 302
        return case, post

    def taught(self):
        return {lesson.post_id: lesson.kind for lesson in lessons(self.project)}

    def waiting(self, who):
        return {post.pk for post in awaiting(getattr(self.cast, who), self.project)}


@pytest.fixture
def desk(cast):
    desk = MarkingDesk(cast)
    Rule.objects.update(is_about_rhetoric=True)
    return desk
