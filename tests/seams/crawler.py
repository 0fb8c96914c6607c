"""Follows links as a person would, and notes what is wrong with each page."""

import re
from collections import Counter, deque
from urllib.parse import parse_qs, urlencode, urljoin, urlsplit

from django.db import transaction
from django.urls import resolve

from tests.safety.test_markup import Page

_FILTERED = ("items", "disputes")  # lists that take a question as a filter
_REPR = re.compile(
    r"\{'\w+':|\['[^']*'[,\]]|<\w+: |<\w+(\.\w+)+ object| object \(|<bound method|<QuerySet|\bnan\b|\w\(\w+="
)


class Links(Page):
    """A form that is sent by GET counts as a link, with its hidden fields."""

    def __init__(self, html):
        self.links, self.forms, self.tabs, self._navigation = [], [], set(), None
        super().__init__(html)

    def handle_starttag(self, tag, attributes):
        super().handle_starttag(tag, attributes)
        given = dict(attributes)
        self.links += filter(None, [tag == "a" and given.get("href"), given.get("hx-get")])
        if tag == "nav":
            self._navigation = given.get("class")
        elif tag == "a" and self._navigation == "tabs":
            self.tabs.add(given["href"])
        elif tag == "form":
            method = "post" if "hx-post" in given else given.get("method", "get")
            self.forms.append((method, given.get("hx-post") or given.get("action", ""), {}))
        elif given.get("name") and self.forms and (given.get("type") == "hidden" or given["name"] == "question"):
            self.forms[-1][2][given["name"]] = given.get("value") or ""

    def handle_endtag(self, tag):
        self._navigation = None if tag == "nav" else self._navigation


def question_in(url):
    return parse_qs(urlsplit(url).query).get("question", [None])[0]


class Crawler:
    """Of addresses that differ only in their ids, it opens `alike`. It leaves out the routes that are `known`."""

    def __init__(self, client, project, alike=1, known=()):
        self.client, self.project, self.alike, self.known = client, project, alike, known
        self.faults, self.texts, self.forms, self.routes = set(), {}, {}, set()
        self._about_one, self._about_none, self._unfocused = set(), set(), set()

    def run(self, *starts):
        waiting, seen, shapes = deque((url, "") for url in starts), set(), Counter()
        while waiting:
            url, source = waiting.popleft()
            address = urlsplit(url)
            route = resolve(address.path).url_name
            # Each page is opened for each question, and each of its filters and downloads for just one.
            others = sorted(parse_qs(address.query).keys() - {"question"})
            shape = (route, *others) if others else (route, question_in(url))
            is_repeat = url in seen or (route in self._about_none and question_in(url))
            if source and (is_repeat or shapes[shape] >= self.alike or route in self.known):
                continue
            seen.add(url)
            shapes[shape] += 1
            self.routes.add(route)
            waiting += [(link, url) for link in self._open(url, source) if link.startswith(f"/p/{self.project.slug}/")]
        for source, url in self._unfocused:
            if urlsplit(url).path in self._about_one:
                self.faults.add(f"{source} loses its question in {url}")
        return self

    def _open(self, url, source):
        with transaction.atomic():  # so that no visit unblinds anyone for the next
            reply = self.client.get(url)
            body = b"".join(reply.streaming_content) if reply.streaming else reply.content
            transaction.set_rollback(True)
        if reply.status_code == 302:
            if question_in(reply.url) and urlsplit(reply.url).path == urlsplit(url).path:
                self._about_one.add(urlsplit(url).path)
            return [urljoin(url, reply.url)]
        if reply.status_code not in (200, 204):
            self.faults.add(f"{url}, from {source}: {reply.status_code} {getattr(reply, 'exc_info', '')}")
        if not reply.get("Content-Type", "").startswith(("text/html", "image/svg")):
            return []
        route, focus = reply.resolver_match.url_name, reply.wsgi_request.project.focus
        if question_in(url) and not focus and route not in _FILTERED:
            self._about_none.add(route)
        page = Links(html := body.decode())
        self.texts[url] = html
        if reply["Content-Type"].startswith("text/html"):
            self.faults |= {f"{url} has {fault}" for fault in page.faults}
        if found := _REPR.search(page.text):
            self.faults.add(f"{url} shows {page.text[max(0, found.start() - 30) : found.end() + 30]!r}")
        self.forms[url] = [(urljoin(url, action), fields) for method, action, fields in page.forms if method == "post"]
        asked = [
            f"{urlsplit(urljoin(url, action)).path}?{urlencode(fields)}"
            for m, action, fields in page.forms
            if m == "get"
        ]
        links = [urljoin(url, link).partition("#")[0] for link in (*page.links, *asked)]
        if question_in(url) and focus:
            self._unfocused |= {(url, link) for link in set(links) - page.tabs if not question_in(link)}
        return links
