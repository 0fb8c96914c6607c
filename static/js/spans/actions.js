// What each control of the editor does. Keys reach these through the controls' data-key.
import { neighbour, nudged, occurrences, outside } from "./units.js";

export const isLabelled = (mark) => mark?.kind === "span" || mark?.kind === "suggestion";

/** The other places with the current span's text, but for those that have a span already. */
export function otherOccurrences({ state, units, codePoints }) {
  const span = state.current;
  if (span?.kind !== "span") return [];
  const taken = new Set(state.spans.map(({ start, end }) => `${start} ${end}`));
  const found = occurrences(units, codePoints, span).filter(({ start, end }) => !taken.has(`${start} ${end}`));
  return outside(found, state.spans.filter(({ label }) => label === span.label));
}

/** The arrow keys point the other way in right-to-left text. */
const along = ({ text }, step) => (text.matches(":dir(rtl)") ? -step : Number(step));

function nudge(editor, edge, step) {
  const { state, units } = editor;
  if (!state.current) return state.select(neighbour(units, null, step));
  let range = nudged(units, state.current, edge, step);
  // As in any editor, a selection of one word can grow backwards.
  if (!range && edge === "end" && step < 0 && state.current.kind === "selection") range = nudged(units, state.current, "start", -1);
  if (range) editor.resize(range);
}

export const ACTIONS = {
  word(editor, step) {
    const unit = neighbour(editor.units, editor.state.current, along(editor, step));
    if (unit) editor.state.select(unit);
  },

  name({ state, names }, step) {
    const { current, spans } = state;
    const free = outside(names, spans);
    const isPast = (name) => !current || (step > 0 ? name.end > current.end : name.start < current.start);
    const name = step > 0 ? (free.find(isPast) ?? free[0]) : (free.findLast(isPast) ?? free.at(-1));
    if (name) state.select(name);
  },

  mark({ state }, step) {
    const { marks, current } = state;
    let index = marks.indexOf(current);
    if (index >= 0) index += Number(step);
    else index = marks.filter((mark) => mark.start < (current?.start ?? 0)).length - (step < 0);
    if (marks.length) state.goTo(marks.at(index % marks.length));
  },

  start: (editor, step) => nudge(editor, "start", Number(step)),
  end: (editor, step) => nudge(editor, "end", along(editor, step)),

  label(editor, label) {
    if (!editor.state.current) return editor.warn("Select some words first, then choose their label.");
    editor.state.amend({ label });
    editor.say(`Labelled ${editor.describe(editor.state.current)}`);
  },

  remove(editor) {
    const span = editor.state.current;
    editor.state.change({ remove: [span] });
    editor.say(`Deleted ${editor.describe(span)}`);
  },

  repeat(editor) {
    const { current } = editor.state;
    const add = otherOccurrences(editor).map((range) => ({ ...range, label: current.label }));
    editor.state.change({ add, next: current });
    editor.say(`Labelled ${add.length} more`);
  },

  undo(editor) {
    editor.state.undo();
    editor.say(`Undone. ${editor.describe(editor.state.current)}`);
  },

  drop: ({ state }) => state.goTo(state.current?.kind === "selection" || state.current?.kind === "span" ? state.nextOpen(state.current) : null),
};
