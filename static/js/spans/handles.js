// The two grips with which the current span or selection is resized.
import { RIGHT_TO_LEFT } from "./drawing.js";
import { boxOf, offsetAt } from "./offsets.js";
import { dragged, sameRange } from "./units.js";

export function placeHandles({ text, codePoints }, range) {
  for (const handle of text.parentElement.querySelectorAll("[data-handle]")) {
    handle.hidden = !range;
    if (!range) continue;
    const atStart = handle.dataset.handle === "start";
    const offset = atStart ? range.start : range.end - 1;
    const [box, frame] = [boxOf(text, offset), handle.parentElement.getBoundingClientRect()];
    const x = atStart === RIGHT_TO_LEFT.test(codePoints[offset]) ? box.right : box.left;
    Object.assign(handle.style, { left: `${x - frame.left}px`, top: `${box.top - frame.top}px`, height: `${box.height}px` });
  }
}

export function followHandles(editor) {
  const { text, state } = editor;
  const root = text.parentElement;
  for (const handle of root.querySelectorAll("[data-handle]")) {
    let drag = null;
    handle.addEventListener("pointerdown", (event) => {
      event.preventDefault();
      handle.setPointerCapture(event.pointerId);
      // The grip is held by its knob, above or below the line that it marks.
      const box = handle.getBoundingClientRect();
      drag = { range: state.current, lift: event.clientY - (box.top + box.height / 2) };
      root.classList.add("resizing");
    });
    handle.addEventListener("pointermove", (event) => {
      const offset = drag && offsetAt(text, event.clientX, event.clientY - drag.lift);
      if (offset === null) return;
      drag.range = dragged(editor.units, state.current, handle.dataset.handle, offset);
      // Only the highlight follows: moving the label's name too would shift the words under the pointer.
      editor.drawText(drag.range);
    });
    handle.addEventListener("lostpointercapture", () => {
      const { range } = drag;
      drag = null;
      root.classList.remove("resizing");
      if (!sameRange(range, state.current)) editor.resize(range);
    });
  }
}
