// A form with several questions: an answer moves on to the next one that applies, and the last one saves.
// Every move is made within the key's own event, so a key that is typed ahead of the painting finds its question.
import "../finder.js";
import { noteAction } from "../presses.js";
import { announce } from "../swaps.js";
import { holdKeys } from "./overrun.js";
import { Step } from "./step.js";

const started = new WeakSet();

class SteppedForm {
  #arrowAt = -Infinity;
  #isPointing = false;

  constructor(form) {
    this.form = form;
    this.steps = [...form.querySelectorAll("[data-step]")].map((root) => new Step(root));
    this.current = this.steps.find((step) => step.root.matches(".current"));
    this.isPreview = "preview" in form.dataset;
    if (!this.current) return;
    form.addEventListener("click", (event) => this.#uncover(event), true);
    form.addEventListener("click", (event) => this.#click(event));
    form.addEventListener("keydown", (event) => this.#press(event));
    form.addEventListener("click", ({ detail }) => (this.#isPointing = detail > 0), true);
    form.addEventListener("input", ({ target }) => target.type !== "radio" && this.#show());
    form.addEventListener("step-changed", () => this.#show());
    form.addEventListener("step-answered", () => this.#finish());
    form.addEventListener(this.isPreview ? "submit" : "htmx:confirm", (event) => this.#save(event));
    form.addEventListener("htmx:beforeSend", holdKeys);
    this.#show();
    if (!this.isPreview) this.#focus();
  }

  get #shown() {
    return this.steps.filter((step) => step.applies);
  }

  get #isCovered() {
    return document.body.hasAttribute("data-covered") && !this.form.querySelector(".shown");
  }

  #show() {
    const given = new Map();
    for (const step of this.steps) {
      step.applies = step.when.every(([key, names]) => given.get(key)?.some((label) => names.includes(label)));
      if (step.applies) given.set(step.key, step.labels);
    }
    const shown = this.#shown;
    for (const step of shown) step.show({ isCurrent: step === this.current, isLast: step === shown.at(-1) });
    const canvases = [...this.form.querySelectorAll("[data-canvas]")];
    const canvas = canvases.find(({ dataset }) => dataset.canvas === this.current.key) ?? canvases.at(-1);
    for (const each of canvases) each.hidden = each !== canvas;
    this.form.querySelector('[data-moves="-1"]').disabled = this.current === shown[0];
    this.form.querySelector('[data-moves="1"]').disabled = this.current === shown.at(-1);
    this.form.querySelector("[data-saves]").hidden = this.current === shown.at(-1) || !shown.every((step) => step.suffices);
    this.#say("");
  }

  #say(problem) {
    Object.assign(this.form.querySelector("[data-problem]"), { textContent: problem, hidden: !problem });
    if (problem) announce(problem);
  }

  #focus() {
    const canvas = this.form.querySelector("[data-canvas]:not([hidden]) [role=application]");
    if (canvas) canvas.focus({ preventScroll: true });
    else this.current.focus({ mayType: !this.#isCovered });
  }

  #goTo(step) {
    this.current = step;
    this.#show();
    this.#focus();
    step.body.scrollIntoView({ block: "nearest" });
    announce(step.body.getAttribute("aria-label"));
  }

  #finish() {
    const step = this.current;
    if (step.objects()) return;
    if (!(step.suffices || step.takesNone)) return this.#say(step.root.dataset.ifEmpty);
    // The second half of a double click would land on the next question.
    if (this.#isPointing) noteAction();
    step.isFinished = true;
    this.#show();
    const next = this.#shown[this.#shown.indexOf(step) + 1];
    if (next) this.#goTo(next);
    else this.form.requestSubmit();
    this.form.dispatchEvent(new Event("drafted", { bubbles: true }));
  }

  #save(event) {
    const open = this.#shown.find((step) => step.objects() || !step.suffices);
    if (open || this.isPreview) event.preventDefault();
    if (open) this.#goTo(open);
    if (open) this.#say("Not saved yet: this question is still open.");
    else if (this.isPreview) this.#say("At the desk, this saves the answers and shows the next item.");
    // Texts that were shown one by one have been read, so the cover must not hold the answer back.
    else if (document.body.hasAttribute("data-covered") && !this.#isCovered) document.getElementById("reveal").click();
  }

  /** An answer to a text that has not been seen shows the text instead. */
  #uncover(event) {
    if (!this.#isCovered || !event.target.closest(".step-body :is(.choice, [data-finishes], [data-does])")) return;
    event.preventDefault();
    event.stopPropagation();
    noteAction();
    document.getElementById("reveal").click();
    this.#focus();
  }

  #click({ target, timeStamp }) {
    const [before, mover] = [this.current, target.closest("[data-moves]")];
    if (mover) this.#goTo(this.#shown[this.#shown.indexOf(before) + Number(mover.dataset.moves)]);
    else if (target.closest(".step-head")) this.#goTo(this.steps.find((step) => step.root.contains(target)));
    else if (target.closest("[data-passes]")) {
      before.clear();
      this.#finish();
    } else if (target.closest("[data-finishes]")) this.#finish();
    // An arrow key also clicks a radio button, but only to look at it.
    else if (target.matches("[type=radio]") && timeStamp - this.#arrowAt > 50) this.#finish();
    else if (target.matches("[type=radio]")) this.#show();
  }

  #press(event) {
    const { key, target, shiftKey, isComposing, repeat } = event;
    this.#isPointing = false;
    if (target.matches("[type=radio]")) this.#arrowAt = key.startsWith("Arrow") ? event.timeStamp : -Infinity;
    if (key !== "Enter" || shiftKey || isComposing || !target.matches(".answer-field *")) return;
    event.preventDefault();
    if (repeat) return;
    if (event.ctrlKey || event.metaKey) this.form.requestSubmit();
    else this.#finish();
  }
}

function start() {
  for (const form of document.querySelectorAll("form.stepped")) {
    if (!started.has(form)) new SteppedForm(form);
    started.add(form);
  }
}

start();
document.addEventListener("htmx:afterSwap", start);
