// The panel of an adjudicator's editor: the list of differences, and the options of the current one.
import { draw, element } from "./drawing.js";
import { sameSpan } from "./state.js";

const QUOTED = 24;

export const spansFrom = (state, difference) => state.spans.filter((span) => span.from === difference.index);

/** The other open differences with the same words and options. Going back to a settled one changes it alone. */
function alike({ open }, difference) {
  return open.includes(difference) ? open.filter((each) => each !== difference && each.group === difference.group) : [];
}

/** The index of the option that the answer matches: -1 for one of the adjudicator's own, or while the difference is open. */
function chosenOption(state, difference) {
  const spans = spansFrom(state, difference);
  const isIt = (option) => option.length === spans.length && option.every((a) => spans.some((b) => sameSpan(a, b)));
  return state.open.includes(difference) ? -1 : difference.options.findIndex(isIt);
}

const capitalised = (words) => words[0].toUpperCase() + words.slice(1);

function button(className, does, value) {
  const made = Object.assign(element("button", className), { type: "button", value });
  made.dataset.does = does;
  return made;
}

export class Differences {
  #editor;
  #tabs;
  #shown = null;
  #settledAlone = new Set();

  constructor(editor) {
    this.#editor = editor;
    this.#tabs = editor.state.candidates.map((difference) => this.#tab(difference));
    const list = new DocumentFragment();
    for (const tab of this.#tabs) list.append(tab);
    editor.part("differences")?.append(list);
    editor.root.querySelector("[data-alike]").addEventListener("change", ({ target }) => {
      this.#settledAlone[target.checked ? "delete" : "add"](editor.state.current);
      this.show();
    });
  }

  /** The differences that choosing an option would settle. */
  get chosenTogether() {
    const { state } = this.#editor;
    if (state.current?.kind !== "difference") return [];
    return [state.current, ...(this.#settledAlone.has(state.current) ? [] : alike(state, state.current))];
  }

  show() {
    const editor = this.#editor;
    const { state } = editor;
    const current = state.current?.kind === "difference" ? state.current : null;
    const [open, together] = [new Set(state.open), new Set(this.chosenTogether)];
    for (const difference of state.candidates) {
      const tab = this.#tabs[difference.index];
      tab.classList.toggle("settled", !open.has(difference));
      tab.classList.toggle("together", together.has(difference));
    }
    const total = state.candidates.length.toLocaleString("en");
    editor.part("progress").textContent = open.size ? `${open.size.toLocaleString("en")} of ${total} open` : state.candidates.length ? "None open" : "";
    editor.part("panel").hidden = !current;
    if (current !== this.#shown) this.#showOptions(current);
    if (!current) return;
    const chosen = chosenOption(state, current);
    [...editor.part("offers").children].forEach((offer, index) => offer.setAttribute("aria-pressed", index === chosen));
    const [tick, others] = [editor.root.querySelector("[data-alike]"), alike(state, current).length];
    tick.hidden = !others;
    tick.control.checked = !this.#settledAlone.has(current);
    tick.lastChild.textContent = `Also the ${others === 1 ? "other one" : `${others} others`} like it`;
  }

  #tab(difference) {
    const { start, end, name, index } = difference;
    const [tab, kind, quote] = [button("small", "difference", index), element("strong", ""), element("bdi", "")];
    kind.textContent = capitalised(name);
    quote.textContent = end - start > QUOTED ? `${this.#editor.quote({ start, end: start + QUOTED - 1 })}…` : this.#editor.quote(difference);
    tab.append(kind, " ", quote);
    return tab;
  }

  #showOptions(difference) {
    this.#tabs[this.#shown?.index]?.removeAttribute("aria-current");
    this.#shown = difference;
    this.#editor.part("offers").replaceChildren(...(difference?.options.map((_, index) => this.#offer(difference, index)) ?? []));
    if (!difference) return;
    const tab = this.#tabs[difference.index];
    tab.setAttribute("aria-current", true);
    // Not scrollIntoView, which would move the page too.
    tab.parentElement.scrollTop = tab.offsetTop - (tab.parentElement.clientHeight - tab.offsetHeight) / 2;
  }

  #offer({ options, offers, excerpt: [first, last] }, index) {
    const [spans, { key, title, letters }] = [options[index], offers[index]];
    const offer = button("choice", "choose", index);
    if (key) {
      Object.assign(offer.dataset, { key, keyTitle: `Choose ${title}` });
      offer.setAttribute("aria-keyshortcuts", key);
    }
    if (spans.length || letters.length) {
      // In the whole text's direction, whichever word comes first here.
      const dir = this.#editor.text.matches(":dir(rtl)") ? "rtl" : "ltr";
      const words = offer.appendChild(Object.assign(element("span", "excerpt grow"), { dir }));
      const marks = spans.map(({ start, end, label }) => ({ start: start - first, end: end - first, label }));
      draw(words, this.#editor.codePoints.slice(first, last), marks, { classesOf: (mark) => this.#editor.hueOf(mark) });
    }
    if (!spans.length) offer.appendChild(element("span", "aside")).textContent = "no span";
    for (const letter of letters) offer.append(Object.assign(element("span", "letter"), { textContent: letter, title: `Annotator ${letter}` }));
    return offer;
  }
}
