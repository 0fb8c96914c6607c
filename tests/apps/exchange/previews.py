"""A preview's form, filled in and sent as a browser would."""

from html.parser import HTMLParser

from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from apps.jobs import running
from apps.jobs.models import Job
from workers.tasks import HANDLERS


class _Form(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.values, self.roles, self.buttons = [], {}, []
        self._name = self._column = self._filling = None
        self.feed(html[html.index('hx-trigger="change"') :])

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "input" and (given["type"] not in ("checkbox", "radio") or "checked" in given):
            self.values.append([given["name"], given.get("value", "on" if given["type"] == "checkbox" else "")])
        elif tag in ("select", "textarea"):
            self.values.append(control := [given["name"], ""])
            self._filling = control if tag == "textarea" else None
            self._column = given.get("aria-label", "").partition("Role of ")[2]
            if self._column:
                self.roles[self._column] = control
        elif tag == "option" and "selected" in given:
            self.values[-1][1] = given["value"]
        elif "data-sends" in given:
            self.buttons.append(button := [given["data-sends"], given["value"], ""])
            self._filling = button

    def handle_data(self, data):
        if self._filling:
            self._filling[-1] += data.removeprefix("\n")

    def handle_endtag(self, tag):
        self._filling = None


class Previewed:
    def __init__(self, cast, content, name="a.csv", slug="study"):
        self.client = cast.client(cast.manager)
        file = SimpleUploadedFile(name, content.encode() if isinstance(content, str) else content)
        self.url = self.client.post(reverse("import", args=[slug]), {"file": file}).url
        self.open()

    def open(self, data=None):
        self.page = self.client.get(self.url, data)
        self.form, self.preview = _Form(self.page.text), self.page.context["preview"]
        return self

    def data(self, **changed):
        data = {}
        for name, value in self.form.values:
            data.setdefault(name, []).append(value)
        return data | changed

    def set(self, **changed):
        return self.open(self.data(**changed))

    def give(self, column, role):
        self.form.roles[column][1] = role and f"{column}={role}"
        return self.set()

    def press(self, words):
        name, value, _ = next(each for each in self.form.buttons if words in each[2])
        return self.set(**{name: value})

    @property
    def roles(self):
        """With a question mark after a guess."""
        groups = self.page.context["form"].table().groups
        return {each.name: each.role + "?" * each.is_guess for each in groups}

    @property
    def counts(self):
        return self.preview.items, self.preview.annotations, len(self.preview.annotators), self.preview.finals

    @property
    def may_import(self):
        return " disabled" not in self.page.text.partition('id="import-action"')[2].partition("</span>")[0]

    def run_import(self):
        assert self.client.post(self.url, self.data()).status_code == 302
        job = Job.objects.latest("pk")
        running.run(job.pk, HANDLERS)
        job.refresh_from_db()
        return job
