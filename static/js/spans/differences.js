// The panel of an adjudicator's editor: the list of differences, and the options of the current one.
import { draw, element } from "./drawing.js";
import { sameSpan } from "./work.js";

const QUOTED = 24;

export const spansFrom = (work, difference) => work.spans.filter((span) => span.from === difference.index);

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
  #keptApart = new Set();

  constructor(editor) {
    this.#editor = editor;
    this.#tabs = editor.work.questions.map((difference) => this.#tab(difference));
    const list = new DocumentFragment();
    for (const tab of this.#tabs) list.append(tab);
    editor.part("differences")?.append(list);
    editor.root.querySelector("[data-alike]").addEventListener("change", ({ target }) => {
      this.#keptApart[target.checked ? "delete" : "add"](editor.work.current);
      this.show();
    });
  }

  /** The differences that choosing an option would settle. */
  get chosenTogether() {
    const { work } = this.#editor;
    if (work.current?.kind !== "difference") return [];
    return [work.current, ...(this.#keptApart.has(work.current) ? [] : alike(work, work.current))];
  }

  show() {
    const editor = this.#editor;
    const { work } = editor;
    const current = work.current?.kind === "difference" ? work.current : null;
    const [open, together] = [new Set(work.open), new Set(this.chosenTogether)];
    for (const difference of work.questions) {
      const tab = this.#tabs[difference.index];
      tab.classList.toggle("settled", !open.has(difference));
      tab.classList.toggle("together", together.has(difference));
    }
    const total = work.questions.length.toLocaleString("en");
    editor.part("progress").textContent = open.size ? `${open.size.toLocaleString("en")} of ${total} open` : work.questions.length ? "None open" : "";
    editor.part("panel").hidden = !current;
    if (current !== this.#shown) this.#turnTo(current);
    if (!current) return;
    const chosen = followed(work, current);
    [...editor.part("offers").children].forEach((offer, index) => offer.setAttribute("aria-pressed", index === chosen));
    const [tick, others] = [editor.root.querySelector("[data-alike]"), alike(work, current).length];
    tick.hidden = !others;
    tick.control.checked = !this.#keptApart.has(current);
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

  #turnTo(difference) {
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
      draw(words, this.#editor.letters.slice(first, last), marks, { classesOf: (mark) => this.#editor.hueOf(mark) });
    }
    if (!spans.length) offer.appendChild(element("span", "aside")).textContent = "no span";
    for (const letter of letters) offer.append(Object.assign(element("span", "letter"), { textContent: letter, title: `Annotator ${letter}` }));
    return offer;
  }
}
