// What each control of the editor does. Keys reach these through the controls' data-key.
import { neighbour, nudged, occurrences, outside } from "./units.js";

export const isLabelled = (mark) => mark?.kind === "span" || mark?.kind === "suggestion";

/** The other places with the current span's text, but for those that have a span already. */
export function repeats({ work, units, letters }) {
  const span = work.current;
  if (span?.kind !== "span") return [];
  const taken = new Set(work.spans.map(({ start, end }) => `${start} ${end}`));
  const found = occurrences(units, letters, span).filter(({ start, end }) => !taken.has(`${start} ${end}`));
  return outside(found, work.spans.filter(({ label }) => label === span.label));
}

/** The arrow keys point the other way in right-to-left text. */
const along = ({ text }, step) => (text.matches(":dir(rtl)") ? -step : Number(step));

function nudge(editor, edge, step) {
  const { work, units } = editor;
  if (!work.current) return work.select(neighbour(units, null, step));
  let range = nudged(units, work.current, edge, step);
  // As in any editor, a selection of one word can grow backwards.
  if (!range && edge === "end" && step < 0 && work.current.kind === "selection") range = nudged(units, work.current, "start", -1);
  if (range) editor.resize(range);
}

export const ACTIONS = {
  word(editor, step) {
    const unit = neighbour(editor.units, editor.work.current, along(editor, step));
    if (unit) editor.work.select(unit);
  },

  leap({ work, names }, step) {
    const { current, spans } = work;
    const free = outside(names, spans);
    const isPast = (name) => !current || (step > 0 ? name.end > current.end : name.start < current.start);
    const name = step > 0 ? (free.find(isPast) ?? free[0]) : (free.findLast(isPast) ?? free.at(-1));
    if (name) work.select(name);
  },

  mark({ work }, step) {
    const { marks, current } = work;
    let index = marks.indexOf(current);
    if (index >= 0) index += Number(step);
    else index = marks.filter((mark) => mark.start < (current?.start ?? 0)).length - (step < 0);
    if (marks.length) work.goTo(marks.at(index % marks.length));
  },

  start: (editor, step) => nudge(editor, "start", Number(step)),
  end: (editor, step) => nudge(editor, "end", along(editor, step)),

  label(editor, label) {
    if (!editor.work.current) return editor.warn("Select some words first, then choose their label.");
    editor.work.amend({ label });
    editor.say(`Labelled ${editor.describe(editor.work.current)}`);
  },

  remove(editor) {
    const span = editor.work.current;
    editor.work.change({ remove: [span] });
    editor.say(`Deleted ${editor.describe(span)}`);
  },

  repeat(editor) {
    const { current } = editor.work;
    const add = repeats(editor).map((range) => ({ ...range, label: current.label }));
    editor.work.change({ add, next: current });
    editor.say(`Labelled ${add.length} more`);
  },

  undo(editor) {
    editor.work.undo();
    editor.say(`Undone. ${editor.describe(editor.work.current)}`);
  },

  drop: ({ work }) => work.goTo(work.current?.kind === "selection" || work.current?.kind === "span" ? work.nextOpen(work.current) : null),
};
