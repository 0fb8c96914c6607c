// One question of a form with several. Its state is in its fields, so that the form can be sent as it is.
//
// A control with a script of its own keeps `data-words` and `data-given` (its labels, as JSON) on an element in the
// step. It fires "step-changed" when those change and "step-answered" when it is complete, empties itself on
// "step-cleared", and may cancel "step-finishing".
const TYPED = ".answer-field :is(input, textarea, select)";

const element = (className, textContent) => Object.assign(document.createElement("span"), { className, textContent, dir: "auto" });
const hueOf = (box) => [...box.closest(".choice").classList].find((name) => name.startsWith("hue-"));

export class Step {
  constructor(root) {
    this.root = root;
    this.key = root.dataset.step;
    this.when = Object.entries(JSON.parse(root.dataset.when));
    this.isOptional = "optional" in root.dataset;
    this.takesNone = Boolean(this.find("[name=takes_none]"));
    this.body = this.find(".step-body");
  }

  find(selector) {
    return this.root.querySelector(selector);
  }

  get #ticked() {
    return [...this.root.querySelectorAll(".choice :checked")];
  }

  get #words() {
    return this.find(TYPED)?.value.trim() ?? this.find("[data-words]")?.dataset.words ?? "";
  }

  get labels() {
    return [...this.#ticked.map((box) => box.value), ...JSON.parse(this.find("[data-given]")?.dataset.given ?? "[]")];
  }

  get hasValue() {
    return this.#ticked.length > 0 || this.#words !== "";
  }

  get applies() {
    return !this.body.disabled;
  }

  /** A disabled field is not sent. */
  set applies(applies) {
    this.root.hidden = this.body.disabled = !applies;
  }

  get isFinished() {
    return !this.find("[name=finished]").disabled;
  }

  set isFinished(isFinished) {
    this.find("[name=finished]").disabled = !isFinished;
  }

  /** Whether the form can be saved with this step as it stands. */
  get suffices() {
    return this.hasValue || this.isOptional || (this.takesNone && this.isFinished);
  }

  /** Whether its control objects to being left as it is. The control then says why. */
  objects() {
    return !this.root.dispatchEvent(new Event("step-finishing", { bubbles: true, cancelable: true }));
  }

  clear() {
    for (const box of this.#ticked) box.checked = false;
    if (this.find(TYPED)) this.find(TYPED).value = "";
    this.root.dispatchEvent(new Event("step-cleared", { bubbles: true }));
  }

  /** What should have the focus. A field would take the key that shows a covered text, or raise a phone's keyboard. */
  focus({ mayType }) {
    const finder = matchMedia("(hover: hover)").matches ? this.find(".asked [data-finder]") : null;
    const field = mayType ? (this.find(TYPED) ?? finder) : null;
    (field ?? this.body).focus({ preventScroll: true });
    if (field?.matches("textarea")) field.setSelectionRange(field.value.length, field.value.length);
  }

  show({ isCurrent, isLast }) {
    const { hasValue } = this;
    this.root.classList.toggle("current", isCurrent);
    this.root.classList.toggle("finished", this.isFinished && this.suffices);
    this.find(".step-head").setAttribute("aria-expanded", isCurrent);
    this.find(".step-value").replaceChildren(...this.#summary());
    const finish = this.find("[data-finishes]");
    const passes = this.isOptional && !hasValue && !this.takesNone;
    finish.hidden = !(hasValue || this.isOptional || this.takesNone || this.find(TYPED));
    finish.textContent = passes ? (isLast ? "Pass and save" : "Pass") : isLast ? "Save" : "Done";
    if (passes) finish.dataset.keyAlso = "-";
    else delete finish.dataset.keyAlso;
    if (this.isOptional) this.find("[data-passes]").hidden = !hasValue;
  }

  #summary() {
    if (this.#ticked.length) return this.#ticked.map((box) => element(`chip ${hueOf(box)}`, box.value));
    if (this.#words) return [element("step-words", this.#words)];
    return this.isFinished && this.suffices ? [element("muted", this.takesNone ? "none" : "passed")] : [];
  }
}
