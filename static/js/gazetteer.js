// The gazetteer editor: walking the list by key, and making an entry from a name in any prediction.
const editor = document.getElementById("editor");
const takeSelection = document.getElementById("take-selection");
let current = { name: null, place: -1 };
let selected = null;

const picks = () => [...document.querySelectorAll("[data-pick]")];

function markCurrent() {
  for (const pick of picks()) pick.setAttribute("aria-current", pick.dataset.pick === current.name);
}

function step(by) {
  const all = picks();
  const place = all.findIndex((pick) => pick.dataset.pick === current.name);
  // A fixed error has left the list, and the next one stands in its place.
  const wanted = place >= 0 ? place + by : current.place + Math.min(by, 0);
  const pick = all[Math.max(0, Math.min(all.length - 1, wanted))];
  pick?.scrollIntoView({ block: "nearest" });
  pick?.click();
}

function openEntry(text, label, within) {
  const { first = "", sentence = "" } = within.dataset;
  const values = { text: text.trim().slice(0, 300), label, first, sentence };
  getSelection().removeAllRanges();
  htmx.ajax("POST", editor.dataset.editor, { source: takeSelection, target: editor, values });
}

document.addEventListener("click", ({ target }) => {
  const pick = target.closest("[data-pick]");
  const span = target.closest("[data-selectable] .span");
  const stepper = target.closest("[data-steps]");
  if (pick) {
    current = { name: pick.dataset.pick, place: picks().indexOf(pick) };
    markCurrent();
  } else if (stepper) {
    step(Number(stepper.dataset.steps));
  } else if (target === takeSelection && selected) {
    openEntry(selected.text, "", selected.within);
  } else if (span && getSelection().isCollapsed) {
    const label = span.querySelector(":scope > .span-tag")?.dataset.label ?? "";
    openEntry(span.textContent, label, span.closest("[data-selectable]"));
  }
});

// Pressing the button must not clear the selection that it is about.
takeSelection.addEventListener("mousedown", (event) => event.preventDefault());

document.addEventListener("selectionchange", () => {
  const selection = getSelection();
  const range = selection.isCollapsed ? null : selection.getRangeAt(0);
  const common = range?.commonAncestorContainer;
  const line = (common?.closest ? common : common?.parentElement)?.closest("[data-selectable] .excerpt");
  const text = line && range.toString().trim();
  selected = text ? { text, within: line.closest("[data-selectable]") } : null;
  takeSelection.hidden = !selected;
  if (selected) takeSelection.textContent = `Make an entry for “${text.length > 40 ? `${text.slice(0, 40)}…` : text}”`;
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && !event.shiftKey && !event.isComposing && event.target.matches("[data-submits-on-enter]")) {
    event.preventDefault();
    event.target.form.requestSubmit();
  }
});

document.addEventListener("htmx:afterSwap", ({ target }) => {
  markCurrent();
  if (target === editor) {
    editor.scrollTop = 0;
    if (!editor.querySelector("[autofocus]")) editor.focus({ preventScroll: true });
    // On a narrow screen the editor is below the list.
    if (editor.getBoundingClientRect().top > innerHeight / 2) editor.scrollIntoView();
  }
});
