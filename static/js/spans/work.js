// The answer being made, and its undo history. No DOM here.
//
// A mark is a range with a `kind`. A "span" is part of the answer, and a "selection" is not labelled yet. A "suggestion"
// or a "difference" is a question: it is open until its index is in `decided`, and never part of the answer itself.
import { sameRange } from "./units.js";

export const sameSpan = (a, b) => sameRange(a, b) && a.label === b.label;
const inOrder = (a, b) => a.start - b.start || b.end - a.end;

export class Work extends EventTarget {
  #history = [];
  current = null;

  /** `answeredBy` finds the open questions that a span made by hand does away with. */
  constructor({ spans, questions, decided, answeredBy }) {
    super();
    this.spans = spans.map((span) => ({ ...span, kind: "span" }));
    Object.assign(this, { questions, decided, answeredBy });
  }

  get open() {
    return this.questions.filter((question) => !this.decided.includes(question.index));
  }

  get marks() {
    return [...this.spans, ...this.open].sort(inOrder);
  }

  get canUndo() {
    return this.#history.length > 0;
  }

  get asJson() {
    const distinct = this.spans.filter((span) => this.spans.find((each) => sameSpan(each, span)) === span);
    return JSON.stringify(distinct.map(({ start, end, label }) => ({ start, end, label })));
  }

  /** The open question after this mark, starting over after the last. */
  nextOpen(mark) {
    const open = this.open.filter((question) => question !== mark);
    return open.find((question) => question.start >= mark.start) ?? open[0] ?? null;
  }

  goTo(mark) {
    this.current = mark ?? null;
    this.dispatchEvent(new Event("move"));
  }

  select(range) {
    this.goTo(range && { start: range.start, end: range.end, kind: "selection" });
  }

  /** One step that can be undone. Unless `next` says otherwise, the first added span becomes current. */
  change({ remove = [], add = [], decide = [], next }) {
    this.#history.push({ spans: this.spans, decided: this.decided, current: this.current });
    this.spans = this.spans.filter((span) => !remove.includes(span));
    this.decided = [...new Set([...this.decided, ...decide.map((question) => question.index)])];
    const added = add.map(({ start, end, label, from }) => {
      const span = { start, end, label, from, kind: "span" };
      const answered = decide.length || from !== undefined ? [] : this.answeredBy(span, this.open);
      this.decided = [...this.decided, ...answered.map((question) => question.index)];
      span.from ??= answered[0]?.index;
      this.spans = [...this.spans.filter((each) => !sameSpan(each, span)), span];
      return span;
    });
    this.current = next === undefined ? (added[0] ?? null) : next;
    this.dispatchEvent(new Event("change"));
  }

  /** Give the current mark another label or range. A selection or a suggestion becomes the person's own span. */
  amend(fields) {
    const mark = this.current;
    this.change({ remove: [mark], add: [{ ...mark, ...fields }], decide: mark.kind === "suggestion" ? [mark] : [] });
  }

  undo() {
    Object.assign(this, this.#history.pop());
    this.dispatchEvent(new Event("change"));
  }
}
