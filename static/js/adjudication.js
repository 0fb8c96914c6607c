// The adjudicator's desk: taking an annotator's answer, settling without Enter, choosing no labels, and clearing a reason.
import { announce } from "./swaps.js";

const LABEL_BOXES = ".choices [type=checkbox]";
const desk = document.getElementById("card");
const atOnce = () => desk.querySelector("[data-at-once]");
const noLabels = () => desk.querySelector("[name=no_labels]");
const drafted = () => desk.querySelector(".ruling").dispatchEvent(new Event("drafted", { bubbles: true }));
const isStepped = () => Boolean(desk.querySelector(".stepped")); // several questions, which ruling_steps.js leads through
const setting = () => (isStepped() ? "doubleread-last-question-settles" : "doubleread-settles-at-once");
let isStepping = false; // the arrow keys go through radio buttons by ticking each

function restoreSetting() {
  if (atOnce()) atOnce().checked = (localStorage.getItem(setting()) ?? (isStepped() ? "yes" : "")) === "yes";
}

function settleIfAsked() {
  if (atOnce()?.checked && !isStepped()) desk.querySelector("[value=settled]").click();
}

function showNothingChosen(isShown) {
  const notice = desk.querySelector("[data-nothing-chosen]");
  notice.hidden = !isShown;
  if (!isShown) return;
  notice.scrollIntoView({ block: "nearest" });
  announce(notice.textContent);
}

function takeOrder(row) {
  const ranks = (row.closest("[data-step]") ?? desk).querySelector("[data-ranks]");
  const options = [...ranks.querySelectorAll("[data-rank]")];
  ranks.parentElement.dispatchEvent(new Event("step-cleared", { bubbles: true }));
  // The last place fills itself.
  for (const { dataset } of [...row.querySelectorAll("[data-ranked]")].slice(0, options.length - 1)) {
    options.find(({ value }) => value === dataset.ranked)?.click();
  }
}

function take(row) {
  if (row.querySelector("[data-ranked]")) return takeOrder(row);
  const step = row.closest("[data-step]");
  const names = [...row.querySelectorAll("[data-label]")].map((chip) => chip.dataset.label);
  for (const input of (step ?? desk).querySelectorAll(".choices :is([type=radio], [type=checkbox])")) input.checked = names.includes(input.value);
  if (step) return step.dispatchEvent(new CustomEvent("taken", { bubbles: true, detail: { isEmpty: !names.length } }));
  if (noLabels()) {
    noLabels().checked = !names.length;
    showNothingChosen(false);
  }
  desk.focus({ preventScroll: true }); // so that Enter goes on meaning "settle"
  announce(`Chosen: ${names.join(", ") || "no labels"}`);
  drafted();
  settleIfAsked();
}

desk.addEventListener("click", (event) => {
  const { target } = event;
  if (target.closest("[data-takes]")) take(target.closest(".answers > div"));
  // The reason is optional, and a radio button cannot be unticked by itself.
  if (target.matches(".reasons label") && target.control.checked) {
    event.preventDefault();
    target.control.checked = false;
    drafted();
  }
  // Not on "change": the label of a final is ticked already.
  if (target.matches(".choices [type=radio]") && !isStepping) settleIfAsked();
});

desk.addEventListener("change", ({ target }) => {
  if (target === atOnce()) localStorage.setItem(setting(), target.checked ? "yes" : "");
  if (isStepped() || !target.matches(`${LABEL_BOXES}, [name=no_labels]`)) return;
  for (const box of desk.querySelectorAll(target === noLabels() ? LABEL_BOXES : "[name=no_labels]")) box.checked = false;
  showNothingChosen(false);
});

desk.addEventListener("htmx:confirm", (event) => {
  const isSettling = event.target.matches(".ruling") && (event.detail.triggeringEvent?.submitter?.value ?? "settled") === "settled";
  if (!isSettling || !noLabels() || desk.querySelector(`:is(${LABEL_BOXES}, [name=no_labels]):checked`)) return;
  event.preventDefault();
  showNothingChosen(true);
});

for (const name of ["answered", "step-answered"]) desk.addEventListener(name, settleIfAsked);
for (const name of ["keydown", "pointerdown"]) {
  document.addEventListener(name, ({ key = "" }) => (isStepping = key.startsWith("Arrow")), true);
}

desk.addEventListener("htmx:afterSwap", ({ target }) => {
  if (target === desk) restoreSetting();
  // After a comment, leave its field so that shortcut keys work again.
  if (target.id === "thread") desk.focus({ preventScroll: true });
});
restoreSetting();
