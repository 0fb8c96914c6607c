// In a project with harmful text: each text stays covered until it is asked for, and long reading prompts a break.
import { noteAction } from "./presses.js";
import { announce } from "./swaps.js";

const { body } = document;
const reveal = document.getElementById("reveal");
const reminder = document.getElementById("break");
const MINUTE = 60_000;
const PAUSE = 5 * MINUTE; // as long without a key or a click counts as a break

function cover(covered) {
  body.toggleAttribute("data-covered", covered);
  for (const text of document.querySelectorAll(".shown")) text.classList.remove("shown");
  reveal.textContent = covered ? "Show the text" : "Cover the text";
}

function uncover() {
  cover(false);
  announce(document.querySelector("[data-desk] [data-text]")?.textContent);
}

reveal.addEventListener("click", () => {
  if (body.hasAttribute("data-covered")) uncover();
  else cover(true);
  // Or Enter, meant for the answer, would cover it again.
  if (document.activeElement === reveal) (document.querySelector("[data-desk]") ?? document.querySelector("main")).focus({ preventScroll: true });
});
// An annotator's answer to a text that they have not seen shows the text instead.
document.addEventListener("htmx:confirm", (event) => {
  if (!event.target.matches("[data-covered] [data-draft]:not(.ruling):has(.text:not(.shown))")) return;
  event.preventDefault();
  noteAction();
  uncover();
});
document.addEventListener("desk-replaced", () => cover(true));
document.addEventListener(
  "click",
  (event) => {
    const text = event.target.closest("[data-covered] :is(.text, .excerpt):not(.shown)");
    if (!text) return;
    event.preventDefault();
    event.stopPropagation();
    text.classList.add("shown");
  },
  true,
);

function noteActivity() {
  const now = Date.now();
  if (now - Number(localStorage.lastRead ?? 0) > PAUSE) localStorage.readingSince = now;
  localStorage.lastRead = now;
  reminder.hidden = now - Number(localStorage.readingSince) < Number(body.dataset.breakMinutes) * MINUTE;
}

reminder.querySelector("button").addEventListener("click", () => {
  localStorage.readingSince = Date.now();
});
for (const name of ["keyup", "click"]) document.addEventListener(name, noteActivity);
noteActivity();
