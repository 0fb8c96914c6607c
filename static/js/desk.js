// Shared by the labelling and adjudication pages (the "desks"): the label search, and scrolling to the item's mention.
import "./finder.js";

function showMention() {
  const mention = [...document.querySelectorAll("[data-desk] .text mark")].find((each) => each.checkVisibility());
  mention?.scrollIntoView({ block: "nearest" });
}

showMention();
document.addEventListener("desk-previewed", showMention);
document.addEventListener("htmx:afterSwap", ({ target }) => target.matches("[data-desk]") && showMention());

// The page carries its own counts. After a lost reply or a refusal they may be behind, so make the server recount.
for (const name of ["htmx:sendError", "htmx:timeout", "htmx:responseError"]) {
  document.addEventListener(name, () => document.querySelector("#place [name=total]")?.remove());
}

document.addEventListener("click", ({ target }) => {
  const boxes = target.closest("[data-ticks-suggested]")?.closest("[data-step], form").querySelectorAll(".suggested input:not(:checked)");
  for (const box of boxes ?? []) box.click();
  // Or Enter, meant to save, would press this button again.
  if (boxes) target.closest("[data-desk]").focus({ preventScroll: true });
});
