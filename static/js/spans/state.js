// The answer being made, and its undo history. No DOM here.
//
// A mark is a range with a `kind`. A "span" is part of the answer, and a "selection" is not labelled yet. A "suggestion"
// or a "difference" is a candidate, which awaits a decision: it is open until its index is in `decided`, and is never
// part of the answer itself. A span's `from` is the index of the candidate that it decided.
import { sameRange } from "./units.js";

export const sameSpan = (a, b) => sameRange(a, b) && a.label === b.label;
export const keyOfSpan = ({ start, end, label }) => `${start} ${end} ${label}`;
const inOrder = (a, b) => a.start - b.start || b.end - a.end;

export class EditorState extends EventTarget {
  #history = [];
  current = null;

  /** `decidedBy` finds the open candidates that a span made by hand decides. */
  constructor({ spans, candidates, decided, decidedBy }) {
    super();
    this.spans = spans.map((span) => ({ ...span, kind: "span" }));
    Object.assign(this, { candidates, decided, decidedBy });
  }

  get open() {
    const decided = new Set(this.decided);
    return this.candidates.filter((candidate) => !decided.has(candidate.index));
  }

  get marks() {
    return [...this.spans, ...this.open].sort(inOrder);
  }

  get canUndo() {
    return this.#history.length > 0;
  }

  get asJson() {
    const distinct = [...new Map(this.spans.map((span) => [keyOfSpan(span), span])).values()];
    return JSON.stringify(distinct.map(({ start, end, label }) => ({ start, end, label })));
  }

  /** The open candidate after this mark, starting over after the last. */
  nextOpen(mark) {
    const open = this.open.filter((candidate) => candidate !== mark);
    return open.find((candidate) => candidate.start >= mark.start) ?? open[0] ?? null;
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
    const decided = new Set([...this.decided, ...decide.map((candidate) => candidate.index)]);
    const open = this.open;
    const added = add.map(({ start, end, label, from }) => {
      const span = { start, end, label, from, kind: "span" };
      const answered = decide.length || from !== undefined ? [] : this.decidedBy(span, open.filter(({ index }) => !decided.has(index)));
      for (const { index } of answered) decided.add(index);
      span.from ??= answered[0]?.index;
      return span;
    });
    const [removed, replacing] = [new Set(remove), new Map(added.map((span) => [keyOfSpan(span), span]))];
    this.spans = [...this.spans.filter((span) => !removed.has(span) && !replacing.has(keyOfSpan(span))), ...replacing.values()];
    this.decided = [...decided];
    this.current = next === undefined ? (added[0] ?? null) : next;
    this.dispatchEvent(new Event("change"));
  }

  /** Take up a draft as a step, so that undoing it returns to the saved answer or the untouched item. */
  resume({ spans, decided }) {
    this.#history.push({ spans: this.spans, decided: this.decided, current: this.open[0] ?? null });
    this.spans = spans.map((span) => ({ ...span, kind: "span" }));
    this.decided = [...new Set([...this.decided, ...decided])];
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
