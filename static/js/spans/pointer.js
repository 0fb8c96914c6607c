// Selecting with a mouse or a finger. The browser does the dragging, and its selection is then snapped.
import { characterAt, selectedIn } from "./offsets.js";
import { overlap, snap } from "./units.js";

function unitAt({ text, units }, { clientX, clientY }) {
  const at = characterAt(text, clientX, clientY);
  return (at !== null && units.find((unit) => unit.start <= at && at < unit.end)) || null;
}

function selectAt(editor, event, byTouch) {
  const { state } = editor;
  const mark = editor.drawn.get(event.target.closest(".span"));
  const [unit, current] = [unitAt(editor, event), state.current];
  // On a phone, the first and the last word are tapped in turn.
  const extending = event.shiftKey || (byTouch && current?.kind === "selection");
  if (extending && unit && current) {
    const joined = { start: Math.min(unit.start, current.start), end: Math.max(unit.end, current.end) };
    state.select(byTouch && overlap(unit, current) ? null : joined);
  } else if (mark && (mark !== current || !unit)) state.goTo(mark);
  else state.select(unit);
}

export function followPointer(editor, signal) {
  const { text, state } = editor;
  let byTouch = false;
  let pressed = false;

  text.addEventListener("pointerdown", (event) => (byTouch = event.pointerType === "touch"));
  text.addEventListener("mousedown", (event) => {
    pressed = event.button === 0;
    if (event.shiftKey) event.preventDefault();
  });

  function release(event) {
    if (!pressed) return;
    pressed = false;
    const range = selectedIn(text);
    getSelection().removeAllRanges();
    if (range) state.select(snap(editor.units, range));
    else if (text.contains(event.target)) selectAt(editor, event, byTouch);
  }
  document.addEventListener("mouseup", release, { signal });

  // A long press, or a screen reader, selects without any mouse event, and goes on adjusting the selection.
  function adopt() {
    const range = !pressed && selectedIn(text);
    if (range) editor.withoutDrawing(() => state.select(snap(editor.units, range)));
  }
  document.addEventListener("selectionchange", adopt, { signal });
}
