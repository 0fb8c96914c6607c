// What a desk does with any item: its labels can be found by typing, and its mention is brought into view.
import "./finder.js";

function showMention() {
  const mention = [...document.querySelectorAll("[data-desk] .text mark")].find((each) => each.checkVisibility());
  mention?.scrollIntoView({ block: "nearest" });
}

showMention();
document.addEventListener("desk-previewed", showMention);
document.addEventListener("htmx:afterSwap", ({ target }) => target.matches("[data-desk]") && showMention());

// The page carries its own counts. After a lost reply or a refusal they may be behind, so the server counts afresh.
for (const name of ["htmx:sendError", "htmx:timeout", "htmx:responseError"]) {
  document.addEventListener(name, () => document.querySelector("#place [name=total]")?.remove());
}

document.addEventListener("click", ({ target }) => {
  const boxes = target.closest("[data-ticks-suggested]")?.form.querySelectorAll(".suggested input:not(:checked)");
  for (const box of boxes ?? []) box.click();
  // Or Enter, meant to save, would press this button again.
  if (boxes) target.closest("[data-desk]").focus({ preventScroll: true });
});
