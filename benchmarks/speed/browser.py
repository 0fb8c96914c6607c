"""The labelling page in Chromium."""

import gzip
from collections.abc import Iterator
from typing import Any

from benchmarks.speed import desk
from benchmarks.speed.figures import Options, Row, Times
from benchmarks.speed.server import Server
from benchmarks.speed.texts import LABELS, items_file
from tests.browser.visitor import READING_SECONDS, Visitors, chromium

_PRESSES = 40
# From the key's own time stamp until a frame with another text has been painted, which a task after the frame follows.
_WATCH = """() => {
  const text = () => [...document.querySelectorAll(".sheet .text")].find((each) => each.checkVisibility())?.textContent;
  const before = text();
  window.painted = new Promise((resolve) => addEventListener("keydown", ({ timeStamp }) => {
    const report = () => resolve(performance.now() - timeStamp);
    const look = () => text() === before ? requestAnimationFrame(look) : setTimeout(report);
    requestAnimationFrame(look);
  }, { once: true, capture: true }));
}"""


def _key_to_paint(page: Any, key: str, delay: int) -> Times:
    network = page.context.new_cdp_session(page)
    network.send("Network.enable")
    conditions = {"offline": False, "latency": delay, "downloadThroughput": -1, "uploadThroughput": -1}
    network.send("Network.emulateNetworkConditions", conditions)
    seconds = []
    for _ in range(_PRESSES):
        page.evaluate(_WATCH)
        page.keyboard.press(key)
        seconds.append(page.evaluate("window.painted") / 1000)
        page.wait_for_function("() => document.getElementById('status').textContent.startsWith('Saved')")
        page.wait_for_timeout(1000 * READING_SECONDS)  # or the next press would be the second of a double press
    network.detach()
    return Times.of(seconds)


def _script_size(server: Server, page: Any) -> int:
    paths = page.evaluate("() => performance.getEntriesByType('resource').map((each) => new URL(each.name).pathname)")
    return sum(len(gzip.compress(server.call("GET", path)[0])) for path in set(paths) if path.endswith(".js"))


def run(options: Options) -> Iterator[Row]:
    server = desk.with_project(options, options.items // 10, command="web")
    server.site.run("project", "create", "choices", "--task", "classify", "--labels", ",".join(LABELS))
    server.site.run("import", "choices", items_file(options.folder, options.items // 10))
    with server, chromium() as browser:
        page = Visitors(browser, server.site).page()
        page.context.add_cookies([{"name": "sessionid", "value": server.session, "url": server.site.url}])
        for slug, kind, key in (("choices", "one label", "1"), (desk.SLUG, "spans", "Enter")):
            page.goto(f"/p/{slug}/label/", wait_until="networkidle")
            size = _script_size(server, page) / 1000
            yield Row(f"Script on the labelling page, {kind}, as gzip", f"{size:.0f} KB", "60 KB", size <= 60)
            for delay, target in ((0, 50), (150, 100)):
                times, work = _key_to_paint(page, key, delay), f"Key press to next item painted, {kind}"
                yield Row(f"{work}, {delay} ms of network delay", str(times), f"{target} ms", times.p95 < target)
