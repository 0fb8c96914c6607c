// Puts candidates in order: each one that is chosen takes the next place, and the last place fills itself.
import { announce } from "./swaps.js";

const SUFFIXES = { one: "st", two: "nd", few: "rd", other: "th" };
const ordinals = new Intl.PluralRules("en", { type: "ordinal" });
const optionsOf = (ranks) => [...ranks.querySelectorAll("[data-rank]")];
const fire = (ranks, name) => ranks.dispatchEvent(new Event(name, { bubbles: true }));

function placedIn(ranks) {
  return [...ranks.querySelectorAll("input")].map(({ value }) => optionsOf(ranks).find((option) => option.value === value));
}

function place(ranks, placed) {
  for (const field of ranks.querySelectorAll("input")) field.remove();
  const name = ranks.dataset.ranks;
  ranks.append(...placed.map(({ value }) => Object.assign(document.createElement("input"), { type: "hidden", name, value })));
  for (const option of optionsOf(ranks)) {
    const at = placed.indexOf(option) + 1;
    option.classList.toggle("chosen", at > 0);
    option.querySelector("[data-place]").textContent = at ? `${at}${SUFFIXES[ordinals.select(at)]}` : "";
  }
  ranks.querySelector("[data-unranks]").disabled = !placed.length;
  ranks.dataset.words = placed.map((option) => option.querySelector("bdi").textContent).join(" > ");
  fire(ranks, "step-changed");
}

document.addEventListener("click", ({ target }) => {
  const control = target.closest("[data-rank], [data-unranks]");
  if (!control) return;
  const ranks = control.closest("[data-ranks]");
  const [options, before] = [optionsOf(ranks), placedIn(ranks)];
  const wasFull = before.length === options.length;
  let placed;
  if (!options.includes(control)) placed = before.slice(0, wasFull ? -2 : -1);
  else if (wasFull) placed = [control];
  else placed = before.includes(control) ? before.filter((option) => option !== control) : [...before, control];
  const left = options.filter((option) => !placed.includes(option));
  place(ranks, left.length === 1 ? [...placed, ...left] : placed);
  announce(ranks.dataset.words || "Nothing is ranked");
  if (left.length <= 1) fire(ranks, "step-answered");
  fire(ranks, "drafted");
});

// A click leaves the focus where it was, so that Enter goes on meaning "done".
document.addEventListener("mousedown", (event) => event.target.closest("[data-ranks] button") && event.preventDefault());

document.addEventListener("step-cleared", ({ target }) => target.querySelectorAll("[data-ranks]").forEach((ranks) => place(ranks, [])));
document.addEventListener("step-finishing", (event) => {
  const ranks = event.target.querySelector("[data-ranks]");
  if (!ranks) return;
  const isBegun = ![0, optionsOf(ranks).length].includes(placedIn(ranks).length);
  ranks.querySelector("[data-unfinished]").hidden = !isBegun;
  if (isBegun) event.preventDefault();
});

const start = () => document.querySelectorAll("[data-ranks]:not([data-words])").forEach((ranks) => place(ranks, placedIn(ranks)));
start();
document.addEventListener("htmx:afterSwap", start);
