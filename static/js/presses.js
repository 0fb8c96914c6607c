// Ignores the second half of an accidental double key press or double click, which would act on an item or a page that
// nobody has read. Any other key, or a click elsewhere, works at once.
const SAME_KEY_MS = 250;
const DOUBLE_CLICK_MS = 400; // where the browser itself counts the click as a second one
const SAME_PLACE_PX = 24;
const STORED = "doubleread-last-press";
let last = JSON.parse(sessionStorage.getItem(STORED)); // stored, since the first press may have loaded this page

const nameOf = ({ key, ctrlKey, metaKey }) => key && `${ctrlKey || metaKey ? "Ctrl+" : ""}${key}`;
const timeOf = (event) => performance.timeOrigin + event.timeStamp;

function repeatsLast(event) {
  if (!last?.acted) return false;
  const gap = timeOf(event) - last.at;
  if (event.type === "keydown") return nameOf(event) === last.key && (event.repeat || gap < SAME_KEY_MS);
  const isNear = Math.hypot(event.screenX - last.x, event.screenY - last.y) < SAME_PLACE_PX;
  return isNear && gap < (event.detail > 1 ? DOUBLE_CLICK_MS : SAME_KEY_MS);
}

function watch(event) {
  // A click with `detail` 0 was caused by a key, which has been checked already.
  if (!event.isTrusted || (event.type === "click" && !event.detail) || /^(Shift|Control|Meta)$/.test(event.key)) return;
  const acted = repeatsLast(event);
  last = { key: nameOf(event), x: event.screenX, y: event.screenY, at: timeOf(event), acted };
  if (!acted) return;
  event.preventDefault();
  event.stopImmediatePropagation();
}

/** Record that the last press had an effect, so that a quick repeat of it is ignored. */
export function noteAction() {
  if (last) last.acted = true;
}

/** The page never sees the Enter that answers the browser's own dialog, only the second of two. */
function noteDialog() {
  last = { ...last, key: "Enter", at: performance.timeOrigin + performance.now(), acted: true };
}

export function ask(question) {
  const isConfirmed = confirm(question);
  noteDialog();
  return isConfirmed;
}

for (const type of ["keydown", "click"]) addEventListener(type, watch, true);

document.addEventListener("htmx:beforeSend", ({ detail: { requestConfig, target } }) => {
  if (!/^(submit|click)$/.test(requestConfig.triggeringEvent?.type)) return;
  if (requestConfig.elt.matches("[hx-confirm]")) noteDialog();
  // Pressing the Back key twice is deliberate, but a second click may land on an answer where the button was.
  if (requestConfig.verb === "post" || (target.matches("[data-desk]") && !last?.key)) noteAction();
});
addEventListener("submit", (event) => event.defaultPrevented || noteAction());
addEventListener("pagehide", () => sessionStorage.setItem(STORED, JSON.stringify(last && { ...last, acted: true })));
