// An adjudicator's editor: agreed spans are there already, and each difference is settled by choosing an option.
import { Differences, spansFrom } from "./differences.js";
import { Editor, onEachEditor } from "./editor.js";
import { outside, overlap } from "./units.js";
import { keyOfSpan, EditorState } from "./state.js";

/** A span of the adjudicator's own settles the difference that it fits best. */
function decidedBy(span, differences) {
  const fit = (each) => overlap(each, span) / (Math.max(each.end, span.end) - Math.min(each.start, span.start));
  return differences.filter(fit).sort((a, b) => fit(b) - fit(a)).slice(0, 1);
}

const offeredBy = (differences) => new Map(differences.flatMap(({ options, index }) => options.flat().map((span) => [keyOfSpan(span), index])));

/** The spans of a final or a draft, each traced to the difference that it settled. */
function traced(spans, agreed, settled) {
  const [isAgreed, offered] = [new Set(agreed.map(keyOfSpan)), offeredBy(settled)];
  const source = (span) => offered.get(keyOfSpan(span)) ?? decidedBy(span, settled)[0]?.index;
  return spans.map((span) => (isAgreed.has(keyOfSpan(span)) ? span : { ...span, from: source(span) }));
}

/** Where the answers have changed since a draft, its choices stay, and what is new is open or agreed as usual. */
function resumed({ draft, agreed }, candidates) {
  const keys = new Set(draft.decided);
  const settled = candidates.filter(({ key }) => keys.has(key));
  let { spans } = draft;
  if (draft.isOutdated) {
    const undecided = offeredBy(candidates.filter(({ key }) => !keys.has(key)));
    spans = spans.filter((span) => !undecided.has(keyOfSpan(span)));
    spans = [...spans, ...outside(agreed, spans)];
  }
  return { spans: traced(spans, agreed, settled), decided: settled.map(({ index }) => index) };
}

function candidate(difference, index) {
  const choices = difference.offers.map(({ key, title }) => `${key} for ${title}`).join("; ");
  return { ...difference, index, kind: "difference", label: `${difference.name}?`, spoken: `difference: ${difference.name}. ${choices}` };
}

onEachEditor((root, data, signal) => {
  const form = root.closest("form");
  const settle = form.querySelector("[value=settled]");
  const step = root.querySelector("[data-step]"); // among other questions; see steps/step.js
  const candidates = data.differences.map(candidate);
  const start = data.final ? { spans: traced(data.final, data.agreed, candidates), decided: [...candidates.keys()] } : { spans: data.agreed, decided: [] };
  const state = new EditorState({ ...start, candidates, decidedBy });
  if (data.draft) state.resume(resumed(data, candidates));
  state.current = state.open[0] ?? null;

  const actions = {
    choose(editor, option) {
      const [difference, open, decide] = [state.current, state.open, differences.chosenTogether];
      const add = decide.flatMap((each) => each.options[option].map((span) => ({ ...span, from: each.index })));
      const decided = new Set(decide);
      const left = open.filter((each) => !decided.has(each));
      const next = left.find((each) => each.start >= difference.start) ?? left[0] ?? null;
      state.change({ remove: spansFrom(state, difference), add, decide, next });
      editor.say(next ? `Next: ${editor.describe(next)}` : `No difference is left.${step ? "" : " Press Enter to settle."}`);
      if (!open.length || next) return;
      if (!step) settle.scrollIntoView({ block: "nearest" });
      root.dispatchEvent(new Event(step ? "step-answered" : "answered", { bubbles: true }));
    },
    relabel() {
      const [span] = spansFrom(state, state.current);
      if (span) state.goTo(span);
      else state.select(state.current);
    },
    difference: (_, index) => state.goTo(candidates[index]),
    step(_, by) {
      const at = state.current?.kind === "difference" ? state.current.index + Number(by) : Math.min(by, 0);
      state.goTo(candidates.at(at % candidates.length));
    },
  };
  const editor = new Editor(root, data, state, actions, signal);
  const differences = new Differences(editor);

  function show() {
    const isOpen = state.open.length > 0;
    const field = root.querySelector("[data-answer]");
    field.value = state.asJson;
    root.querySelector("[data-decided]").value = state.decided.map((index) => candidates[index].key).join();
    root.querySelector("[name=has_open_differences]").value = isOpen ? "yes" : "";
    differences.show();
    // Not `disabled`, so that Enter can say why.
    if (!step) return settle.setAttribute("aria-disabled", isOpen);
    field.dataset.words = state.spans.map((span) => `${editor.quote(span)} (${span.label})`).join(", ");
    field.dataset.given = JSON.stringify(state.spans.map(({ label }) => label));
    field.dispatchEvent(new Event("step-changed", { bubbles: true }));
  }
  show();
  editor.keepInView();
  state.addEventListener("move", () => differences.show());
  state.addEventListener("change", () => {
    show();
    form.dispatchEvent(new Event("drafted", { bubbles: true }));
  });

  step?.addEventListener("step-cleared", () => state.change({ remove: state.spans, decide: state.open }));
  (step ?? form).addEventListener(step ? "step-finishing" : "htmx:confirm", (event) => {
    const { submitter } = event.detail?.triggeringEvent ?? {};
    if (!step && (event.target !== form || (submitter && submitter !== settle))) return;
    if (editor.warnOfSelection("Not settled yet")) return event.preventDefault();
    const { open } = state;
    if (!open.length) return;
    event.preventDefault();
    if (!open.includes(state.current)) state.goTo(open[0]);
    editor.warn(`Not settled yet: ${open.length === 1 ? "this difference is" : `${open.length} differences are`} still open.`);
  });
});
