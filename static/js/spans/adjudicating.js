// An adjudicator's editor: agreed spans are there already, and each difference is settled by choosing an option.
import { Editor, onEachEditor } from "./editor.js";
import { overlap } from "./units.js";
import { sameSpan, Work } from "./work.js";

const spansFrom = (work, difference) => work.spans.filter((span) => span.from === difference.index);

const panelOf = (root, difference) => root.querySelectorAll("[data-difference]")[difference.index];

/** The other open differences with the same words and options. Going back to a settled one changes it alone. */
function alike({ open }, difference) {
  return open.includes(difference) ? open.filter((each) => each !== difference && each.sort === difference.sort) : [];
}

/** Which option the answer now follows: -1 for one of the adjudicator's own, or while the difference is open. */
function followed(work, difference) {
  const spans = spansFrom(work, difference);
  const isIt = (option) => option.length === spans.length && option.every((a) => spans.some((b) => sameSpan(a, b)));
  return work.open.includes(difference) ? -1 : difference.options.findIndex(isIt);
}

/** A span of the adjudicator's own settles the difference that it fits best. */
function answeredBy(span, differences) {
  const fit = (each) => overlap(each, span) / (Math.max(each.end, span.end) - Math.min(each.start, span.start));
  return differences.filter(fit).sort((a, b) => fit(b) - fit(a)).slice(0, 1);
}

/** An earlier final, with each of its spans traced to the difference that it settled. */
function traced({ final, agreed }, differences) {
  return final.map((span) => {
    if (agreed.some((each) => sameSpan(each, span))) return span;
    const source = differences.find(({ options }) => options.flat().some((each) => sameSpan(each, span)));
    return { ...span, from: (source ?? answeredBy(span, differences)[0])?.index };
  });
}

/** The differences that choosing an option would settle. */
function chosenTogether({ root, work }) {
  const { current } = work;
  if (current?.kind !== "difference") return [];
  return [current, ...(panelOf(root, current).querySelector("[data-alike] :checked") ? alike(work, current) : [])];
}

const ACTIONS = {
  choose(editor, option) {
    const { work, root } = editor;
    const [difference, wasOpen, decide] = [work.current, work.open.length, chosenTogether(editor)];
    const add = decide.flatMap((each) => each.options[option].map((span) => ({ ...span, from: each.index })));
    const left = work.open.filter((each) => !decide.includes(each));
    const next = left.find((each) => each.start >= difference.start) ?? left[0] ?? null;
    work.change({ remove: spansFrom(work, difference), add, decide, next });
    editor.say(next ? `Next: ${editor.describe(next)}` : "No difference is left. Press Enter to settle.");
    if (wasOpen && !next) root.dispatchEvent(new Event("answered", { bubbles: true }));
  },
  relabel({ work }) {
    const [span] = spansFrom(work, work.current);
    if (span) work.goTo(span);
    else work.select(work.current);
  },
  difference: ({ work }, index) => work.goTo(work.questions[index]),
  step({ work }, step) {
    const { questions, current } = work;
    const at = current?.kind === "difference" ? current.index + Number(step) : Math.min(step, 0);
    work.goTo(questions.at(at % questions.length));
  },
};

onEachEditor((root, data, signal) => {
  const form = root.closest("form");
  const questions = data.differences.map((each, index) => ({ ...each, index, kind: "difference" }));
  const start = data.final ? { spans: traced(data, questions), decided: [...questions.keys()] } : { spans: data.agreed, decided: [] };
  const work = new Work({ ...start, questions, answeredBy });
  work.current = work.open[0] ?? null;
  const editor = new Editor(root, data, work, ACTIONS, signal);
  const tabs = root.querySelectorAll("[data-does=difference]");

  function show() {
    const left = work.open.length;
    // Left empty, the answer is refused by the server as well.
    form.elements.spans.value = left ? "" : work.asJson;
    form.querySelector("[value=settled]").disabled = left > 0;
    form.querySelector("[data-unsettled]").textContent = left ? `${left} ${left === 1 ? "difference is" : "differences are"} still open` : "";
    const together = chosenTogether(editor);
    for (const difference of questions) {
      const [tab, panel] = [tabs[difference.index], panelOf(root, difference)];
      tab.classList.toggle("settled", !work.open.includes(difference));
      tab.classList.toggle("together", together.includes(difference));
      tab.setAttribute("aria-current", difference === work.current);
      panel.hidden = difference !== work.current;
      const chosen = followed(work, difference);
      panel.querySelectorAll(".choice").forEach((button, index) => button.setAttribute("aria-pressed", index === chosen));
      const [offer, others] = [panel.querySelector("[data-alike]"), alike(work, difference).length];
      offer.hidden = !others;
      offer.lastChild.textContent = `Also the ${others === 1 ? "other one" : `${others} others`} like it`;
    }
  }
  show();
  work.addEventListener("move", show);
  work.addEventListener("change", show);
  root.addEventListener("change", show);
});
