// The adjudicator's form with several questions: an answer moves on to the next open one, and the last one settles.
import "./finder.js";
import { noteAction } from "./presses.js";
import { holdKeys } from "./steps/overrun.js";
import { Step } from "./steps/step.js";
import { announce } from "./swaps.js";

const started = new WeakSet();
const isOpen = (step) => !(step.isFinished && step.suffices);
const fieldsOf = (step) => [...step.root.querySelectorAll(".choice :checked, [data-ranks] input, [data-answer], .answer-field > *")].map(({ value }) => value).join("\n");

/** Whether a step with nothing chosen has an empty answer. The adjudicator says so, and it never follows from Enter alone. */
function setTakesNone(step, takesNone) {
  const field = step.find("[name=takes_none]");
  step.takesNone = Boolean(field) && takesNone;
  if (field) field.disabled = !takesNone;
}

class RulingForm {
  #arrowAt = -Infinity;
  #agreed = new Map(); // each agreed step's fields, as they were when it was first opened

  constructor(form) {
    this.form = form;
    this.steps = [...form.querySelectorAll("[data-step]")].map((root) => new Step(root));
    for (const step of this.steps) setTakesNone(step, Boolean(step.find("[name=takes_none]:enabled")));
    if (!this.steps.length) return;
    form.addEventListener("click", (event) => this.#click(event));
    form.addEventListener("keydown", (event) => this.#press(event));
    for (const name of ["input", "step-changed"]) form.addEventListener(name, () => this.#show());
    form.addEventListener("step-answered", () => this.#finish());
    form.addEventListener("taken", ({ detail }) => this.#finish({ isEmpty: detail.isEmpty }));
    form.addEventListener("htmx:confirm", (event) => this.#check(event));
    form.addEventListener("htmx:beforeSend", ({ target }) => target === form && holdKeys());
    this.#applyConditions();
    this.current = this.#shown.find(isOpen) ?? this.#shown[0];
    this.#show();
    this.#noteAgreed();
  }

  get #shown() {
    return this.steps.filter((step) => step.applies);
  }

  #applyConditions() {
    const given = new Map();
    for (const step of this.steps) {
      step.applies = step.when.every(([key, names]) => given.get(key)?.some((label) => names.includes(label)));
      if (step.applies) given.set(step.key, step.labels);
    }
  }

  /** An agreed answer shows while the one that asks it is undecided, since deciding that may settle the item. */
  #showWaiting() {
    const mayGive = new Map(); // each question's labels, or null while any of them may still come
    for (const step of this.steps) {
      const mayApply = step.when.every(([key, names]) => mayGive.get(key) === null || mayGive.get(key)?.some((label) => names.includes(label)));
      if (mayApply) mayGive.set(step.key, isOpen(step) && !step.hasValue ? null : step.labels);
      const waits = mayApply && !step.applies && step.root.matches(".agreed-step");
      step.find(".step-head").disabled = waits;
      if (!waits) continue;
      step.root.hidden = false;
      step.show({ isCurrent: false, isLast: false });
      step.find(".step-state").textContent = `${this.#stateOf(step)}, if asked`;
    }
  }

  #show() {
    this.#applyConditions();
    this.#showWaiting();
    const shown = this.#shown;
    const open = shown.filter(isOpen);
    for (const step of shown) {
      step.show({ isCurrent: step === this.current, isLast: open.every((each) => each === step) });
      const finish = step.find("[data-finishes]");
      finish.textContent = finish.textContent.replace("Save", "Settle").replace("save", "settle");
      step.find(".step-state").textContent = this.#stateOf(step);
    }
    const canvases = [...this.form.querySelectorAll("[data-canvas]")];
    const canvas = canvases.find(({ dataset }) => dataset.canvas === this.current.key) ?? canvases.at(-1);
    for (const each of canvases) each.hidden = each !== canvas;
    this.form.querySelector('[data-moves="-1"]').disabled = this.current === shown[0];
    this.form.querySelector('[data-moves="1"]').disabled = this.current === shown.at(-1);
    this.form.querySelector("[data-open-count]").textContent = `${open.length || "None"} open`;
    // Not `disabled`, so that pressing it can say why.
    this.form.querySelector("[value=settled]").setAttribute("aria-disabled", open.length > 0);
    this.#say("");
  }

  #stateOf(step) {
    if (this.#agreed.has(step) && fieldsOf(step) !== this.#agreed.get(step)) return "changed";
    const isChosen = !step.root.matches(".agreed-step") && !isOpen(step) && (step.hasValue || step.takesNone);
    return isChosen && step !== this.current ? "chosen" : step.root.dataset.state;
  }

  /** Only once the step's own scripts have filled in its fields. */
  #noteAgreed() {
    const step = this.current;
    if (!step.root.matches(".agreed-step") || this.#agreed.has(step)) return;
    this.#agreed.set(step, fieldsOf(step));
  }

  #say(problem) {
    Object.assign(this.form.querySelector("[data-problem]"), { textContent: problem, hidden: !problem });
    if (problem) announce(problem);
  }

  #goTo(step) {
    this.current = step;
    this.#show();
    this.#noteAgreed();
    const canvas = this.form.querySelector("[data-canvas]:not([hidden]) [role=application]");
    if (canvas) canvas.focus({ preventScroll: true });
    else step.focus({ mayType: false });
    step.body.scrollIntoView({ block: "nearest" });
    announce(step.body.getAttribute("aria-label"), step.find(".step-state").textContent);
  }

  /** Changing a question that was not open never settles the item by itself. Enter does. */
  #finish({ isEmpty = false, settles = false } = {}) {
    const step = this.current;
    if (isEmpty) setTakesNone(step, true);
    if (step.objects()) return;
    if (!(step.suffices || step.takesNone)) return this.#say(step.root.dataset.ifEmpty);
    const wasOpen = !step.isFinished;
    step.isFinished = true;
    this.#show();
    const open = this.#shown.filter(isOpen);
    const next = open.find((each) => this.steps.indexOf(each) > this.steps.indexOf(step)) ?? open[0];
    const settle = this.form.querySelector("[value=settled]"); // htmx sends its value only if it was clicked
    if (next) this.#goTo(next);
    else if (settles || (wasOpen && this.form.querySelector("[data-at-once]").checked)) return settle.click();
    else {
      step.focus({ mayType: false });
      announce("No question is open. Press Enter to settle.");
    }
    this.form.dispatchEvent(new Event("drafted", { bubbles: true }));
  }

  #check(event) {
    const isSettling = (event.detail.triggeringEvent?.submitter?.value ?? "settled") === "settled";
    const open = event.target === this.form && isSettling && this.#shown.find((step) => isOpen(step) || step.objects());
    if (!open) return;
    event.preventDefault();
    this.#goTo(open);
    this.#say("Not settled yet: this question is still open.");
  }

  #click({ target, detail, timeStamp }) {
    const [before, mover] = [this.current, target.closest("[data-moves]")];
    if (mover) this.#goTo(this.#shown[this.#shown.indexOf(before) + Number(mover.dataset.moves)]);
    else if (target.closest(".step-head:enabled")) this.#goTo(this.steps.find((step) => step.root.contains(target)));
    else if (target.closest("[data-passes], [data-gives-none]")) {
      before.clear();
      setTakesNone(before, Boolean(target.closest("[data-gives-none]")));
      this.#finish();
    } else if (target.closest("[data-finishes]")) this.#finish({ settles: true });
    // An arrow key also clicks a radio button, but only to look at it.
    else if (target.matches(".step [type=radio]") && timeStamp - this.#arrowAt > 50) this.#finish();
    // The second half of a double click would land on the next question.
    if (detail && before !== this.current && !mover) noteAction();
  }

  #press(event) {
    const { key, target, isComposing, repeat } = event;
    if (target.matches("[type=radio]")) this.#arrowAt = key.startsWith("Arrow") ? event.timeStamp : -Infinity;
    if (key !== "Enter" || isComposing || !target.matches(".answer-field *")) return;
    event.preventDefault();
    if (!repeat) this.#finish({ settles: true });
  }
}

function start() {
  const form = document.querySelector("form.stepped");
  if (form && !started.has(form)) new RulingForm(form);
  if (form) started.add(form);
}

start();
document.addEventListener("htmx:afterSwap", start);
