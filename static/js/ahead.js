// Shows the next item while the answer is on its way. The server holds that item for this person already, and its
// reply brings the working copy. If the answer is not confirmed, the item that it belongs to comes back as it was.
const card = document.getElementById("card");
let shown = null;
let isLeaving = false;

/** As if typed now. Keys after one that leaves the item were meant for an item that nobody had seen. */
function replay(keys) {
  isLeaving = false;
  for (const { key, code, shiftKey } of keys) {
    if (isLeaving) return;
    const isUnused = document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key, code, shiftKey, bubbles: true, cancelable: true }));
    const field = document.activeElement;
    if (!isUnused || !field.matches("input:not([type])") || !/^(.|Backspace)$/u.test(key)) continue;
    field.value = key === "Backspace" ? field.value.slice(0, -1) : field.value + key;
    field.dispatchEvent(new Event("input", { bubbles: true }));
  }
}

card.addEventListener("htmx:beforeSend", ({ detail }) => {
  isLeaving ||= detail.target === card;
  const next = card.querySelector("template[data-ahead]");
  if (!next || !detail.requestConfig.elt.matches("[data-moves-on]")) return;
  const sheet = card.querySelector("form.sheet");
  const preview = next.content.firstElementChild.cloneNode(true);
  // The span editor starts on the first element that asks for it.
  preview.querySelector("[data-editor]")?.removeAttribute("data-editor");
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

// Someone quicker than the network loses no key, and answers no item but the one that they saw.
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
