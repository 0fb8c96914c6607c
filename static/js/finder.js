// Finding one label among many by typing: the field [data-finder] narrows its question's list [data-labels].
import { latin } from "./keys.js";
import { announce } from "./swaps.js";

const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const partsOf = (text) => folded(text).split(/[^\p{L}\p{N}]+/u).filter(Boolean);
const nameOf = (option) => (option.control ?? option).value;
const scopeOf = (field) => field.closest("[data-step]") ?? field.form;
const listOf = (finder) => scopeOf(finder).querySelector("[data-labels]");
const originalOrders = new WeakMap();
let keepsFocus = false; // an annotator who answered by typing finds the cursor here on the next item

/** 0 if the name does not match, and more the better it does: "pol" finds "person-politician" before "metropolis". */
function matchScore(name, typed) {
  const [parts, wanted] = [partsOf(name), partsOf(typed)];
  if (!wanted.length) return Number(folded(name).includes(typed.trim()));
  if (parts.join() === wanted.join()) return 5;
  if (wanted.every((each) => parts.includes(each))) return 4;
  // What follows a prefix such as "person-" tells labels apart, so it comes first.
  if (wanted.every((each) => parts.some((part) => part.startsWith(each)))) return parts.at(-1).startsWith(wanted.at(-1)) ? 3 : 2;
  return Number(wanted.every((each) => folded(name).includes(each)));
}

function highlight(list, option) {
  for (const each of list.children) each.classList.toggle("likely", each === option);
  option?.scrollIntoView({ block: "nearest" });
}

function narrow(finder) {
  const list = listOf(finder);
  if (!originalOrders.has(list)) originalOrders.set(list, [...list.children]);
  // With nothing typed, what has been ticked comes first, so that it is in sight.
  const rank = (option) => (finder.value ? matchScore(nameOf(option), finder.value) : 1 + Boolean(option.control?.checked));
  const ranked = originalOrders.get(list).map((option) => [option, rank(option)]).sort((a, b) => b[1] - a[1]);
  for (const [option, fits] of ranked) list.appendChild(option).hidden = !fits;
  list.scrollTop = 0;
  const best = finder.value && ranked[0][1] ? ranked[0][0] : null;
  highlight(list, best);
  if (finder.value) announce(best ? nameOf(best) : "No label matches");
}

function step(finder, by) {
  const list = listOf(finder);
  const shown = [...list.children].filter((option) => !option.hidden);
  const at = shown.findIndex((option) => option.matches(".likely"));
  const next = shown.at((at < 0 ? Math.min(by, 0) : at + by) % shown.length);
  highlight(list, next);
  if (next) announce(nameOf(next));
}

function clear(finder) {
  finder.value = "";
  narrow(finder);
}

function leave(finder) {
  const canvas = [...finder.form.querySelectorAll("[role=application]")].find((each) => each.checkVisibility());
  (canvas ?? finder.closest("[data-desk], [data-preview]")).focus({ preventScroll: true });
}

function choose(finder, control) {
  if (!control) return;
  // Only for an annotator's labels: the span editor and the adjudicator need their other keys next.
  keepsFocus = finder.matches("[data-draft]:not(.ruling) .asked *");
  control.click();
  // The answer has moved on to another question, which has the focus now.
  if (!finder.checkVisibility() && finder.closest("[data-step]")) return;
  if (keepsFocus) finder.focus({ preventScroll: true });
  else if (!finder.closest("[data-editor]")) leave(finder);
  if (control.control?.type === "checkbox") announce(`${nameOf(control)} ${control.control.checked ? "ticked" : "unticked"}`);
}

/** While the field is empty, Enter, Shift+Y and digits stay shortcuts, unless the typed character starts a label's name. */
function controlOf(finder, event) {
  const key = event.shiftKey && latin(event) === "y" ? "Y" : event.key;
  if (finder.value || !finder.closest(".asked") || !/^(Enter|Y|\d)$/.test(key)) return null;
  if (!/^(Enter|Y)$/.test(event.key) && [...listOf(finder).children].some((option) => matchScore(nameOf(option), event.key) > 1)) return null;
  return scopeOf(finder).querySelector(`[data-key="${key}"], [data-key-also="${key}"]`);
}

function press(finder, event) {
  const { key } = event;
  const list = listOf(finder);
  const keyed = controlOf(finder, event);
  if (key === "Enter") choose(finder, list.querySelector(".likely") ?? keyed);
  else if (keyed) choose(finder, keyed);
  else if (key === "ArrowDown" || key === "ArrowUp") step(finder, key === "ArrowDown" ? 1 : -1);
  else if (key === "Escape") {
    keepsFocus = false;
    clear(finder);
    leave(finder);
  } else return key === "/" && !finder.value;
  return true;
}

document.addEventListener(
  "keydown",
  (event) => {
    const { target, key, isComposing, ctrlKey, metaKey, repeat } = event;
    if (!target.matches("[data-finder]") || isComposing || ctrlKey || metaKey) return;
    // A key held down would answer items that nobody has read.
    if (!(repeat && /^(Enter|\d)$/.test(key)) && !press(target, event)) return;
    event.preventDefault();
    event.stopPropagation();
  },
  true,
);
document.addEventListener("input", ({ target }) => target.matches("[data-finder]") && narrow(target));
document.addEventListener("click", ({ target }) => {
  // A click on a <label> is followed by one on its input, and only then is the input ticked.
  const control = target.closest("[data-labels] :is(button, input)");
  const finder = control && scopeOf(control).querySelector("[data-finder]");
  if (finder && (finder.value || listOf(finder).querySelector(".likely"))) clear(finder);
});
document.addEventListener("pointerdown", () => (keepsFocus = false));
document.addEventListener("htmx:afterSwap", ({ target }) => {
  // A covered text needs its key first.
  if (keepsFocus && target.matches("body:not([data-covered]) [data-desk]")) target.querySelector("[data-finder]")?.focus({ preventScroll: true });
});
