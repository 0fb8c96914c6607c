// Shows the next item while the answer is on its way. The server holds that item for this person already, and its
// reply brings the working copy. If the answer is not saved, the item that it belongs to comes back as it was.
const card = document.getElementById("card");
let shown = null;

card.addEventListener("htmx:beforeSend", ({ detail }) => {
  const next = card.querySelector("template[data-ahead]");
  if (!next || !detail.requestConfig.elt.matches("[data-moves-on]")) return;
  const sheet = card.querySelector("form.sheet");
  const preview = next.content.firstElementChild.cloneNode(true);
  // The span editor starts on the first element that asks for it.
  preview.querySelector("[data-editor]")?.removeAttribute("data-editor");
  shown = { item: next.dataset.ahead, key: null };
  sheet.after(preview);
  sheet.hidden = true;
  document.getElementById("status").textContent = "Saving…";
  if (card.getBoundingClientRect().top < 0) window.scrollTo(0, 0);

  detail.xhr.addEventListener("loadend", () => {
    const { item, key } = shown;
    shown = null;
    preview.remove();
    sheet.hidden = false;
    if (key && card.querySelector("form.sheet")?.dataset.item === item) card.dispatchEvent(new KeyboardEvent("keydown", key));
  });
});

// Someone quicker than the network loses no key, and answers no item but the one that they saw.
addEventListener(
  "keydown",
  (event) => {
    const { key, shiftKey, ctrlKey, metaKey, altKey, repeat } = event;
    if (!shown || ctrlKey || metaKey || altKey || !/^(.|Enter|Arrow\w+)$/.test(key)) return;
    event.preventDefault();
    event.stopPropagation();
    if (!repeat) shown.key ??= { key, shiftKey, bubbles: true, cancelable: true };
  },
  true,
);
