"""A project as its people meet it: through its pages."""

from django.urls import reverse

from apps.annotation.models import Annotation
from apps.corpus.models import Final, Item
from apps.projects.models import Member


class Pages:
    def __init__(self, cast, items=3, **options):
        self.cast, self.project = cast, cast.project(**options)
        self.items = cast.items(self.project, items) if items else []
        self._clients = {}

    def _client(self, who):
        if who not in self._clients:
            self._clients[who] = self.cast.client(getattr(self.cast, who))
        return self._clients[who]

    def _url(self, route, target):
        return reverse(route, args=[self.project.slug, *([target.pk] if target else [])])

    def get(self, who, route, target=None, **query):
        return self._client(who).get(self._url(route, target), query)

    def post(self, who, route, target=None, **data):
        """As htmx sends it, so a refusal is a 409."""
        return self._client(who).post(self._url(route, target), data, headers={"HX-Request": "true"})

    def served(self, who):
        lease = self.get(who, "label").context["lease"]
        return lease and lease.item

    def answer(self, who, label):
        """Answer what is served, and take nothing further."""
        return self.cast.label_next(getattr(self.cast, who), self.project, label=label)

    def dispute(self):
        self.answer("ann", "yes")
        return self.answer("ben", "no")

    def rule(self, who, item, outcome="settled", **data):
        """On the item as it was when `item` was loaded."""
        return self.post(who, "rule", item, revision=item.revision, outcome=outcome, **data)

    def give(self, who, role):
        Member.objects.create(project=self.project, user=getattr(self.cast, who), role=role)

    def set(self, **changes):
        names = ("name", "readings", "overlap_percent", "unassisted_percent")
        reply = self.post("manager", "settings", **{name: getattr(self.project, name) for name in names} | changes)
        self.project.refresh_from_db()
        vars(self.project).pop("label_list", None)
        return reply


def fresh(item):
    return Item.objects.get(pk=item.pk)


def final_of(item):
    return Final.objects.filter(item=item).values_list("answer", "source").first()


def counted(item):
    return dict(Annotation.objects.counted().filter(item=item).values_list("annotator__username", "answer"))


def read_by(key, *answers, **fields):
    """A native line with one annotation per answer."""
    kind = "label" if not answers or isinstance(answers[0], str) else "labels"
    annotations = [{"annotator": f"reader{n}", kind: answer} for n, answer in enumerate(answers)]
    return {"id": key, "text": f"Text {key}", "annotations": annotations, **fields}


def tried(number, key="one"):
    """The fields that a page adds after so many tries that got no reply."""
    return {"idempotency_key": key, "lost_replies": number}
