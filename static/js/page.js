// What every page does: keys, small controls, and requests that never fail silently.
import { ask } from "./presses.js";
import "./keys.js";
import "./repeats.js";
import "./requests.js";
import "./swaps.js";

function toggle(panel, show = panel.hidden) {
  panel.hidden = !show;
  if (show) (panel.querySelector("input") ?? panel).focus({ preventScroll: !panel.querySelector("input") });
  else document.querySelector("[data-desk]")?.focus({ preventScroll: true });
}

document.addEventListener("click", async (event) => {
  const control = event.target.closest("button, a");
  if (!control) return;
  const { toggles, opens, copies, confirm: question } = control.dataset;
  if (question && !ask(question)) event.preventDefault();
  if (toggles) toggle(document.getElementById(toggles));
  if (opens) document.getElementById(opens).showModal();
  if (copies) {
    const field = document.getElementById(copies);
    field.select();
    // The clipboard API is missing on plain HTTP.
    const writing = navigator.clipboard?.writeText(field.value).then(() => true, () => false);
    const isCopied = await (writing ?? document.execCommand("copy"));
    control.textContent = isCopied ? "Copied" : "Selected: copy it yourself";
    // In the field, keys would be taken for typing.
    if (isCopied) field.blur();
  }
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "Escape" || !event.target.matches("input, textarea")) return;
  const panel = event.target.closest("[data-closes-when-sent]");
  if (panel) toggle(panel, false);
  else event.target.blur();
});

document.addEventListener("htmx:afterRequest", ({ detail }) => {
  if (detail.successful && detail.elt.matches("[data-closes-when-sent]")) {
    detail.elt.reset();
    toggle(detail.elt, false);
  }
});

for (const here of document.querySelectorAll(".top nav [aria-current]")) here.scrollIntoView({ block: "nearest", inline: "center" });
