// The adjudicator's desk: taking an annotator's answer, settling without Enter, and clearing a reason.
const AT_ONCE = "doubleread-settles-at-once";
const desk = document.getElementById("card");
const atOnce = () => desk.querySelector("[data-at-once]");
let isStepping = false; // the arrow keys go through radio buttons by ticking each

function show() {
  if (atOnce()) atOnce().checked = localStorage.getItem(AT_ONCE) === "yes";
}

function answered() {
  if (atOnce()?.checked) desk.querySelector("[value=settled]").click();
}

function take(row) {
  const names = [...row.querySelectorAll("[data-label]")].map((chip) => chip.dataset.label);
  for (const input of desk.querySelectorAll(".choices :is([type=radio], [type=checkbox])")) input.checked = names.includes(input.value);
  desk.focus({ preventScroll: true }); // so that Enter goes on meaning "settle"
  document.getElementById("announcer").textContent = `Chosen: ${names.join(", ") || "no labels"}`;
  answered();
}

desk.addEventListener("click", (event) => {
  const { target } = event;
  if (target.closest("[data-takes]")) take(target.closest(".answers > div"));
  // The reason is optional, and a radio button cannot be unticked by itself.
  if (target.matches(".reasons label") && target.control.checked) {
    event.preventDefault();
    target.control.checked = false;
  }
});

desk.addEventListener("change", ({ target }) => {
  if (target === atOnce()) localStorage.setItem(AT_ONCE, target.checked ? "yes" : "");
  if (target.matches(".choices [type=radio]") && !isStepping) answered();
});

desk.addEventListener("answered", answered);
for (const name of ["keydown", "pointerdown"]) {
  document.addEventListener(name, ({ key = "" }) => (isStepping = key.startsWith("Arrow")), true);
}

desk.addEventListener("htmx:afterSwap", ({ target }) => {
  if (target === desk) show();
  // After a comment, the keys are the desk's again.
  if (target.id === "thread") desk.focus({ preventScroll: true });
});
show();
