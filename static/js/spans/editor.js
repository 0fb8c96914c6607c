// The span editor that annotators and adjudicators share: it shows an EditorState, and hands its controls to the actions.
import "../finder.js";
import { announce } from "../swaps.js";
import { ACTIONS, isLabelled, otherOccurrences } from "./actions.js";
import { draw } from "./drawing.js";
import { followHandles, placeHandles } from "./handles.js";
import { followPointer } from "./pointer.js";
import { reveal } from "./scrolling.js";
import { characters, likelyNames } from "./units.js";

const CLASSES = { suggestion: "predicted", difference: "disputed" };
let snapping = true; // kept from one item to the next

/** Call `start` with each editor that comes on to the desk, its data, and a signal for when it has gone. */
export function onEachEditor(start) {
  const running = new Map();
  function look() {
    for (const [root, controller] of running) {
      if (root.isConnected) continue;
      controller.abort();
      running.delete(root);
    }
    for (const root of document.querySelectorAll("[data-editor]")) {
      if (running.has(root)) continue;
      running.set(root, new AbortController());
      start(root, JSON.parse(root.dataset.editor), running.get(root).signal);
    }
  }
  look();
  document.addEventListener("htmx:afterSwap", look);
}

export class Editor {
  #words;
  #characters = null;
  #names = null;
  #hues;
  #drawing = true;
  #isFollowing = false;

  constructor(root, { text, words }, state, actions, signal) {
    // Among other questions, the text is in the item's place, apart from the controls.
    const key = root.querySelector("[data-step]")?.dataset.step;
    const canvas = root.querySelector(".canvas") ?? root.closest("form").querySelector(`[data-canvas="${key}"]`);
    Object.assign(this, { root, state, text: canvas.querySelector("[data-text]"), codePoints: Array.from(text) });
    this.panel = root.querySelector(".tools") ?? root.closest(".tools");
    this.#words = words.map(([start, end]) => ({ start, end }));
    this.#hues = new Map([...root.querySelectorAll("[data-hue]")].map((button) => [button.value, button.dataset.hue]));

    // A click leaves the focus on the text, so that Enter goes on meaning "save".
    root.addEventListener("mousedown", (event) => event.target.closest("[data-does]") && event.preventDefault());
    root.addEventListener("click", (event) => {
      const control = event.target.closest("[data-does]");
      if (!control) return;
      ({ ...ACTIONS, ...actions })[control.dataset.does](this, control.value);
      const focused = document.activeElement;
      if (event.detail || focused !== control || control.disabled || !control.checkVisibility()) this.focus();
    });
    this.part("snap").checked = snapping;
    this.part("snap").addEventListener("change", (event) => {
      snapping = event.target.checked;
      this.show();
      this.say(snapping ? "Snapping to words" : "Selecting single characters");
    });
    state.addEventListener("change", () => this.#follow());
    state.addEventListener("move", () => {
      this.#follow();
      this.say(this.describe(state.current));
    });
    followPointer(this, signal);
    followHandles(this);
    if (root.querySelector("[data-finder]")) document.addEventListener("keydown", (event) => this.#startFinding(event), { capture: true, signal });
    const resized = new ResizeObserver(() => {
      placeHandles(this, this.#resizable);
      if (this.#isFollowing) this.#reveal();
    });
    for (const part of [this.text, this.panel]) resized.observe(part);
    signal.addEventListener("abort", () => resized.disconnect());
    this.show();
  }

  get units() {
    return snapping ? this.#words : (this.#characters ??= characters(this.codePoints.join("")));
  }

  get names() {
    return (this.#names ??= likelyNames(this.#words, this.codePoints));
  }

  get #resizable() {
    return ["span", "selection"].includes(this.state.current?.kind) && this.#drawing ? this.state.current : null;
  }

  part(name) {
    return this.root.querySelector(`[data-part=${name}]`);
  }

  focus() {
    this.text.parentElement.focus({ preventScroll: true });
  }

  say(words) {
    // A covered text is not to be heard either.
    if (this.text.checkVisibility({ visibilityProperty: true })) announce(words);
  }

  warn(words) {
    Object.assign(this.part("warning"), { textContent: words, hidden: false });
    this.say(words);
  }

  /** Whether selected words still wait for a label, which saving would lose. */
  warnOfSelection(outcome) {
    const isWaiting = this.state.current?.kind === "selection";
    if (isWaiting) this.warn(`${outcome}: the selected words need a label. Choose one, or deselect them.`);
    return isWaiting;
  }

  hueOf(mark) {
    return this.#hues.get(mark.label) ?? "hue-none";
  }

  /** From now on the current mark stays in view, as it does anyway once the person has moved. */
  keepInView() {
    this.#isFollowing = true;
  }

  quote(range) {
    return this.codePoints.slice(range.start, range.end).join("");
  }

  describe(mark) {
    if (!mark) return "Nothing selected";
    const what = { selection: "selected", suggestion: `suggested as ${mark.label}`, difference: mark.spoken };
    return `“${this.quote(mark)}”, ${what[mark.kind] ?? mark.label}`;
  }

  resize(range) {
    if (!isLabelled(this.state.current)) return this.state.select(range);
    this.state.amend(range);
    this.say(`Resized to ${this.describe(this.state.current)}`);
  }

  /** Drawing would destroy a selection that the browser is still holding. */
  withoutDrawing(act) {
    this.#drawing = false;
    act();
    this.#drawing = true;
  }

  drawText(range = this.state.current) {
    const { current, marks } = this.state;
    const classesOf = (mark) => [this.hueOf(mark), CLASSES[mark.kind], mark === current ? "current" : ""].join(" ");
    const picked = range === current && marks.includes(current) ? null : range;
    if (this.#drawing) this.drawn = draw(this.text, this.codePoints, marks, { picked, classesOf });
    placeHandles(this, this.#resizable && range);
  }

  show() {
    const { current, canUndo } = this.state;
    this.drawText();
    this.root.dataset.current = current?.kind ?? "none";
    this.part("warning").hidden = true;
    this.part("quote").textContent = current ? this.quote(current) : "";
    this.part("undo").disabled = !canUndo;
    const more = otherOccurrences(this).length;
    this.part("repeat").hidden = !more;
    this.part("repeat").textContent = `Label ${more} more like it`;
    for (const button of this.root.querySelectorAll("[data-hue]")) {
      const isOn = isLabelled(current) && button.value === current.label;
      button.setAttribute("aria-pressed", isOn && current.kind === "span");
      button.classList.toggle("suggested", isOn && current.kind === "suggestion");
    }
  }

  /** Words that wait for a label take every letter, so that typing "sport" does not skip the item. */
  #startFinding(event) {
    const isLetter = /^\p{L}$/u.test(event.key) && !(event.ctrlKey || event.metaKey || event.altKey);
    const elsewhere = event.target.matches("input:not([type=checkbox], [type=radio]), textarea, dialog *, .drawer");
    if (!isLetter || elsewhere || !this.text.checkVisibility() || this.root.closest("[data-idle]") || this.state.current?.kind !== "selection") return;
    event.stopPropagation();
    this.root.querySelector("[data-finder]").focus();
  }

  #follow() {
    this.show();
    this.#isFollowing = this.#drawing;
    // After the other listeners, which may change the panel's height.
    if (this.#drawing) queueMicrotask(() => this.#reveal());
  }

  #reveal() {
    const centred = this.state.current?.kind === "difference";
    reveal(this.text.querySelector(".picked, .current"), this.panel, { centred });
  }
}
