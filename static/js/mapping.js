// A preview's form is sent on each change, and parts of it are replaced. This keeps the person's place meanwhile.
const scroller = () => document.querySelector("[data-keeps-scroll]");
const columnsShown = () => scroller()?.querySelector("select")?.id;
let place = null;
let typing = null;

function markOverflow() {
  if (!scroller()) return;
  const { scrollLeft, scrollWidth, clientWidth } = scroller();
  const card = scroller().closest(".roles");
  card.toggleAttribute("data-wide", scrollWidth > clientWidth);
  card.toggleAttribute("data-more-left", scrollLeft > 0);
  card.toggleAttribute("data-more-right", scrollLeft + clientWidth < scrollWidth - 1);
}
markOverflow();
window.addEventListener("resize", markOverflow);
document.addEventListener("scroll", markOverflow, true);

// The value lies beside its button, so it is sent until a reply has replaced them both.
document.addEventListener("click", ({ target, detail: clicks }) => {
  const button = target.closest("[data-sends]");
  // The second click of a double click could land on an answer to the next question.
  if (!button || clicks > 1) return;
  // Of two answers pressed before a reply, the later counts.
  button.form.querySelector("input[name=choose]")?.remove();
  button.after(Object.assign(document.createElement("input"), { type: "hidden", name: button.dataset.sends, value: button.value }));
  button.dispatchEvent(new Event("change", { bubbles: true }));
});

document.addEventListener("input", ({ target }) => {
  if (target.matches("textarea, [type=text], [type=number]")) typing = target;
});
document.addEventListener("change", () => (typing = null), true);
document.addEventListener("focusout", () => typing?.dispatchEvent(new Event("change", { bubbles: true })));

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  // A reply would wipe what is being typed. Leaving the field asks for a new one.
  if (typing?.isConnected) detail.shouldSwap = false;
  place = {
    columns: columnsShown(),
    left: scroller()?.scrollLeft,
    opened: [...document.querySelectorAll("details[id][open]")],
    wasAnswering: document.activeElement.matches("#doubt *"),
  };
});
document.addEventListener("htmx:afterSwap", () => {
  for (const { id } of place?.opened ?? []) document.getElementById(id)?.toggleAttribute("open", true);
  // The button that was pressed is gone, and the next question has taken its place.
  if (place?.wasAnswering) document.querySelector(".doubt")?.focus({ preventScroll: true });
  if (place?.left && place.columns === columnsShown()) scroller().scrollLeft = place.left;
  markOverflow();
});
