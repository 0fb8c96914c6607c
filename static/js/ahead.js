// Shows an inert preview of the prefetched next item while the answer is being sent. The server's reply replaces it
// with the real form. If sending fails, the previous item comes back as it was.
const card = document.getElementById("card");
let shown = null;
let isLeaving = false;

/** Replay the keys pressed during the preview. Stop at one that leaves the item: the rest were typed blind. */
function replay(keys) {
  isLeaving = false;
  for (const { key, code, shiftKey } of keys) {
    if (isLeaving) return;
    const isUnused = document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key, code, shiftKey, bubbles: true, cancelable: true }));
    const field = document.activeElement;
    if (!isUnused || !field.matches("textarea, input:not([type=checkbox], [type=radio])")) continue;
    // A scripted key event types nothing. Setting `value` would not do either: a number field drops a partial "3.".
    if (key === "Enter" && field.matches("input")) field.form.requestSubmit();
    else if (key === "Backspace") document.execCommand("delete");
    else if (/^(.|Enter)$/u.test(key)) document.execCommand("insertText", false, key === "Enter" ? "\n" : key);
  }
}

card.addEventListener("htmx:beforeSend", ({ detail }) => {
  isLeaving ||= detail.target === card;
  const next = card.querySelector("template[data-ahead]");
  if (!next || !detail.requestConfig.elt.matches("[data-moves-on]")) return;
  const sheet = card.querySelector("form.sheet");
  const preview = next.content.firstElementChild.cloneNode(true);
  // Or the span editor would start on the preview.
  for (const editor of preview.querySelectorAll("[data-editor]")) editor.removeAttribute("data-editor");
  shown = { item: next.dataset.ahead, keys: [] };
  sheet.after(preview);
  sheet.hidden = true;
  if (card.getBoundingClientRect().top < 0) window.scrollTo(0, 0);
  document.dispatchEvent(new Event("desk-previewed"));

  detail.xhr.addEventListener("loadend", () => {
    const { item, keys } = shown;
    shown = null;
    preview.remove();
    sheet.hidden = false;
    if (card.querySelector("form.sheet")?.dataset.item === item) replay(keys);
    else if (document.activeElement === document.body) card.focus({ preventScroll: true });
  });
});

// Buffer the keys that are pressed during the preview.
addEventListener(
  "keydown",
  (event) => {
    const { key, code, shiftKey, ctrlKey, metaKey, altKey, repeat } = event;
    if (!shown || ctrlKey || metaKey || altKey || !/^(.|Enter|Escape|Backspace|Arrow\w+)$/u.test(key)) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    if (!repeat) shown.keys.push({ key, code, shiftKey });
  },
  true,
);
