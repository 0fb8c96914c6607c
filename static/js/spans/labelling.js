// An annotator's editor: suggestions are accepted or rejected, and none is left undecided by oversight.
import { Editor, onEachEditor } from "./editor.js";
import { sameRange } from "./units.js";
import { EditorState } from "./state.js";

const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

function decide(editor, suggestions, accepted) {
  const { state } = editor;
  const next = suggestions.length < state.open.length ? state.nextOpen(suggestions[0]) : null;
  state.change({ add: accepted ? suggestions : [], decide: suggestions, next });
  const done = `${accepted ? "Accepted" : "Rejected"} ${counted(suggestions.length, "suggestion")}.`;
  editor.say(next ? `${done} Next: ${editor.describe(next)}` : done);
}

const ACTIONS = {
  accept: (editor) => decide(editor, [editor.state.current], true),
  reject: (editor) => decide(editor, [editor.state.current], false),
  acceptAll: (editor) => decide(editor, editor.state.open, true),
  rejectAll: (editor) => decide(editor, editor.state.open, false),
};

onEachEditor((root, data, signal) => {
  const form = root.closest("form");
  const candidates = data.suggestions.map((span, index) => ({ ...span, index, kind: "suggestion" }));
  const decidedBy = (span, open) => open.filter((suggestion) => sameRange(suggestion, span));
  const state = new EditorState({ spans: data.saved ?? [], candidates, decided: data.saved ? [...candidates.keys()] : [], decidedBy });
  if (data.draft) state.resume(data.draft);
  state.current = state.open[0] ?? null;
  const editor = new Editor(root, data, state, ACTIONS, signal);
  const [field, step] = [root.querySelector("[data-answer]"), root.querySelector("[data-step]")];

  function show() {
    field.value = state.asJson;
    root.querySelector("[data-decided]").value = state.decided.join();
    editor.part("suggestions").hidden = !state.open.length;
    editor.part("pending").textContent = counted(state.open.length, "suggestion");
    if (step) summarise();
    else editor.part("save").textContent = state.spans.length ? `Save ${counted(state.spans.length, "span")}` : state.open.length ? "Save" : "Save with no spans";
  }

  /** For the form with several questions; see steps/step.js. */
  function summarise() {
    field.dataset.words = state.spans.map((span) => `${editor.quote(span)} (${span.label})`).join(", ");
    field.dataset.given = JSON.stringify(state.spans.map(({ label }) => label));
    field.dispatchEvent(new Event("step-changed", { bubbles: true }));
  }

  show();
  state.addEventListener("change", () => {
    show();
    form.dispatchEvent(new Event("drafted", { bubbles: true }));
  });

  step?.addEventListener("step-cleared", () => state.change({ remove: state.spans, decide: state.open }));
  (step ?? form).addEventListener(step ? "step-finishing" : "htmx:confirm", (event) => {
    const outcome = step ? "Not done yet" : "Not saved yet";
    if (editor.warnOfSelection(outcome)) return event.preventDefault();
    if (!state.open.length) return;
    event.preventDefault();
    state.goTo(state.open[0]);
    editor.warn(`${outcome}: accept or reject ${state.open.length === 1 ? "the suggestion" : "the suggestions"} first.`);
  });
});
