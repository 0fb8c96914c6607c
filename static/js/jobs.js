// The job panel is replaced every second. A button that is replaced between press and release gets no click, and the
// reply to one that was clicked would find its panel gone. So refreshes wait while a button of the panel is in use.
const CLICK_MS = 400; // a tap's click comes a little after its release
let pressed = null;
let releasing = null;
let isOverdue = false;

const inUse = () => (pressed?.isConnected ? pressed : document.querySelector("#jobs .htmx-request"));

function press({ target }) {
  clearTimeout(releasing);
  pressed = target.closest?.("#jobs button");
}

function catchUp() {
  if (!isOverdue || inUse()) return;
  isOverdue = false;
  document.body.dispatchEvent(new Event("jobs-changed"));
}

function release() {
  clearTimeout(releasing);
  releasing = setTimeout(() => {
    pressed = null;
    catchUp();
  }, CLICK_MS);
}

addEventListener("pointerdown", press, true);
addEventListener("keydown", (event) => event.key === " " && press(event), true);
for (const name of ["pointerup", "pointercancel", "keyup", "blur"]) addEventListener(name, release);

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.requestConfig?.verb !== "get" || !detail.target.contains(inUse())) return;
  detail.shouldSwap = false;
  // The panel asks again by itself. A part of the page around it has to be told.
  isOverdue ||= detail.target.id !== "jobs";
});

document.addEventListener("htmx:afterRequest", () => setTimeout(catchUp));
