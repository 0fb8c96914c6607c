// An adjudicator's editor: agreed spans are there already, and each difference is settled by choosing a reading.
import { Editor, onEachEditor } from "./editor.js";
import { overlap } from "./units.js";
import { sameSpan, Work } from "./work.js";

const spansFrom = (work, difference) => work.spans.filter((span) => span.from === difference.index);

/** Which reading the answer now follows: -1 for one of the adjudicator's own, or while the difference is open. */
function followed(work, difference) {
  const spans = spansFrom(work, difference);
  const isIt = (reading) => reading.length === spans.length && reading.every((a) => spans.some((b) => sameSpan(a, b)));
  return work.open.includes(difference) ? -1 : difference.readings.findIndex(isIt);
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
    const source = differences.find(({ readings }) => readings.flat().some((each) => sameSpan(each, span)));
    return { ...span, from: (source ?? answeredBy(span, differences)[0])?.index };
  });
}

const ACTIONS = {
  choose(editor, reading) {
    const { work } = editor;
    const difference = work.current;
    const add = difference.readings[reading].map((span) => ({ ...span, from: difference.index }));
    work.change({ remove: spansFrom(work, difference), add, decide: [difference], next: work.nextOpen(difference) });
    editor.say(work.current ? `Next: ${editor.describe(work.current)}` : "No difference is left. Press Enter to settle.");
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
  const [tabs, panels] = ["[data-does=difference]", "[data-difference]"].map((each) => root.querySelectorAll(each));

  function show() {
    const left = work.open.length;
    // Left empty, the answer is refused by the server as well.
    form.elements.spans.value = left ? "" : work.asJson;
    form.querySelector("[value=settled]").disabled = left > 0;
    form.querySelector("[data-unsettled]").textContent = left ? `${left} ${left === 1 ? "difference is" : "differences are"} still open` : "";
    for (const difference of questions) {
      const [tab, panel] = [tabs[difference.index], panels[difference.index]];
      tab.classList.toggle("settled", !work.open.includes(difference));
      tab.setAttribute("aria-current", difference === work.current);
      panel.hidden = difference !== work.current;
      const chosen = followed(work, difference);
      panel.querySelectorAll("button").forEach((button, index) => button.setAttribute("aria-pressed", index === chosen));
    }
  }
  show();
  work.addEventListener("move", show);
  work.addEventListener("change", show);
});
