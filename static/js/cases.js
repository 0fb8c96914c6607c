// Keys for lists that are too long for one key each: posts, cases, rules and terms.
const all = (selector) => [...document.querySelectorAll(selector)];
const current = () => document.querySelector("[data-step][aria-current]");

function mark(step) {
  current()?.removeAttribute("aria-current");
  step.setAttribute("aria-current", "true");
}

function move(by) {
  const steps = all("[data-step]");
  const step = steps[Math.max(0, Math.min(steps.length - 1, steps.indexOf(current()) + by))];
  if (!step) return;
  mark(step);
  step.focus({ preventScroll: true });
  step.scrollIntoView({ block: "nearest" });
}

function cycle(name) {
  const options = all(`input[name=${name}]`);
  const option = options[(options.findIndex((each) => each.checked) + 1) % options.length];
  option.click();
  option.focus();
}

function countTicked() {
  const line = document.querySelector("[data-ticked]");
  if (!line) return;
  const count = all("[name=post]:checked, [name=private_post]:checked").length;
  line.textContent = count
    ? `${count} ${count === 1 ? "post is" : "posts are"} ticked as breaking the rule.`
    : "Tick the posts above that broke the rule.";
  line.classList.toggle("warning", !count);
}

// A post that someone has marked cannot also be ticked by them.
function untickMarked() {
  for (const box of all(".post [name=post]")) {
    box.disabled = Boolean(box.closest(".post").querySelector("[data-marked]"));
    if (box.disabled) box.checked = false;
  }
  countTicked();
}

document.addEventListener("click", ({ target }) => {
  const step = target.closest("[data-step]");
  if (step) mark(step);
  const { moves, works, cycles, ticksAll, toggles } = target.closest("button")?.dataset ?? {};
  if (moves) move(Number(moves));
  if (works) {
    if (!current()) move(1);
    current()?.querySelector(works)?.click();
  }
  if (cycles) cycle(cycles);
  if (ticksAll !== undefined) {
    const boxes = all("[name=case]:enabled");
    const tick = boxes.some((box) => !box.checked);
    for (const box of boxes) box.checked = tick;
  }
  if (toggles === "appeal") requestAnimationFrame(() => document.getElementById("grounds").focus());
});

document.addEventListener("change", ({ target }) => {
  // The clipboard still holds the statement with its earlier links.
  const copying = target.closest(".statement-links")?.parentElement.querySelector("[data-copies]");
  if (copying) copying.textContent = "Copy the statement";
  countTicked();
  // An outcome chosen by its key may be off the screen, and nobody should save what they cannot see.
  target.closest(".decision")?.scrollIntoView({ block: "nearest" });
});
document.addEventListener("htmx:afterSettle", untickMarked);
untickMarked();
