"""What must hold of every screen: axe-core finds nothing, nothing sticks out, and no key has two meanings."""

from importlib.resources import files

_AXE = (files("axe_playwright_python") / "axe.min.js").read_text(encoding="utf-8")
_VIOLATIONS = """async (options) => (await axe.run({ resultTypes: ["violations"], ...options })).violations.flatMap(
  (rule) => rule.nodes.slice(0, 3).map((node) => `${rule.id} at ${node.target}: ${node.failureSummary}`))"""
_OVERFLOW = """() => {
  const width = document.documentElement.clientWidth;
  if (document.documentElement.scrollWidth <= width) return [];
  const scrolls = (part) => getComputedStyle(part).overflowX !== "visible";
  const inScroller = (part) => part && (scrolls(part) || inScroller(part.parentElement));
  const outside = [...document.body.querySelectorAll("*")].filter(
    (part) => part.getBoundingClientRect().right > width && !inScroller(part.parentElement));
  return [`wider than ${width} px: ${outside[0]?.outerHTML.slice(0, 150) ?? "a text that does not wrap"}`];
}"""
_SHARED_KEYS = """() => {
  const keys = [...document.querySelectorAll("[data-key]:not(:disabled, :disabled *)")]
    .filter((control) => control.checkVisibility() && !control.closest("[data-idle], [data-preview]"))
    .flatMap(({ dataset }) => [dataset.key, ...(dataset.keyAlso?.split(" ") ?? [])]);
  return [...new Set(keys.filter((key, at) => keys.indexOf(key) < at))].map((key) => `the key ${key} has two meanings`);
}"""
_FOCUS_IS_KEPT = "() => document.activeElement !== document.body && document.activeElement.checkVisibility()"


def violations(page, *rules):
    """Under all of axe-core's rules, its best practices included, unless some are named."""
    if page.evaluate("() => !window.axe"):
        page.evaluate(f"() => {{ {_AXE} }}")
    return page.evaluate(_VIOLATIONS, {"runOnly": list(rules)} if rules else {})


def faults(page):
    """Of the page as it is now, light and wide, and then dark and on a phone."""
    size = page.viewport_size
    found = violations(page) + page.evaluate(_OVERFLOW) + page.evaluate(_SHARED_KEYS)
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 390, "height": 844})
    found += violations(page, "color-contrast", "link-in-text-block", "scrollable-region-focusable")
    found += page.evaluate(_OVERFLOW)
    page.emulate_media(color_scheme="null")
    page.set_viewport_size(size)
    return list(dict.fromkeys(found))


def expect_after_swap(page, announced):
    """A screen reader has been told this, and the focus is on something that shows."""
    page.wait_for_function("(words) => document.getElementById('announcer').textContent.includes(words)", arg=announced)
    page.wait_for_function(_FOCUS_IS_KEPT)
