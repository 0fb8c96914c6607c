// An annotator's editor: suggestions are accepted or rejected, and none is left undecided by oversight.
import { Editor, onEachEditor } from "./editor.js";
import { sameRange } from "./units.js";
import { Work } from "./work.js";

const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

function decide(editor, suggestions, accepted) {
  const { work } = editor;
  const next = suggestions.length < work.open.length ? work.nextOpen(suggestions[0]) : null;
  work.change({ add: accepted ? suggestions : [], decide: suggestions, next });
  const done = `${accepted ? "Accepted" : "Rejected"} ${counted(suggestions.length, "suggestion")}.`;
  editor.say(next ? `${done} Next: ${editor.describe(next)}` : done);
}

const ACTIONS = {
  accept: (editor) => decide(editor, [editor.work.current], true),
  reject: (editor) => decide(editor, [editor.work.current], false),
  acceptAll: (editor) => decide(editor, editor.work.open, true),
  rejectAll: (editor) => decide(editor, editor.work.open, false),
};

onEachEditor((root, data, signal) => {
  const form = root.closest("form");
  const questions = data.suggestions.map((span, index) => ({ ...span, index, kind: "suggestion" }));
  const answeredBy = (span, open) => open.filter((suggestion) => sameRange(suggestion, span));
  const work = new Work({ spans: data.saved ?? [], questions, decided: data.saved ? [...questions.keys()] : [], answeredBy });
  if (data.draft) work.resume(data.draft);
  work.current = work.open[0] ?? null;
  const editor = new Editor(root, data, work, ACTIONS, signal);

  function show() {
    form.querySelector("[data-answer]").value = work.asJson;
    form.elements.decided.value = work.decided.join();
    editor.part("suggestions").hidden = !work.open.length;
    editor.part("pending").textContent = counted(work.open.length, "suggestion");
    editor.part("save").textContent = work.spans.length ? `Save ${counted(work.spans.length, "span")}` : work.open.length ? "Save" : "Save with no spans";
  }
  show();
  work.addEventListener("change", () => {
    show();
    form.dispatchEvent(new Event("drafted", { bubbles: true }));
  });

  form.addEventListener("htmx:confirm", (event) => {
    if (editor.warnOfSelection("Not saved yet")) return event.preventDefault();
    if (!work.open.length) return;
    event.preventDefault();
    work.goTo(work.open[0]);
    editor.warn(`Not saved yet: accept or reject ${work.open.length === 1 ? "the suggestion" : "the suggestions"} first.`);
  });
});
