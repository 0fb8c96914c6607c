// Gives everything that a page sends an idempotency key, so that the server acts only once on a repeated request.
const FIELD = "idempotency_key";
const LEAVING_MS = 10_000;
const unconfirmed = new WeakMap(); // from each sender to its key, and how many of its requests got no reply
let leaving = null; // the ordinary form that was sent last

// Not randomUUID, which is missing on plain HTTP.
const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** Answering and skipping an item count as one sender, so that the server can tell which was meant last. */
function senderOf(control) {
  const desk = control.closest("[data-desk]");
  return (desk && control.getAttribute("hx-target") === `#${desk.id}` && desk.querySelector("[data-draft]")) || control;
}

/** How often this control was sent with no reply. Each of those times may have been saved. */
export const lostReplies = (control) => unconfirmed.get(senderOf(control))?.count ?? 0;

/** The fields that `apps/repeats/attempts.py` reads. */
export function attemptOf(control) {
  const sender = senderOf(control);
  if (!unconfirmed.has(sender)) unconfirmed.set(sender, { key: newKey(), count: 0 });
  return Object.entries({ [FIELD]: unconfirmed.get(sender).key, lost_replies: lostReplies(control) });
}

document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (detail.verb !== "post" || !/^(submit|click)$/.test(detail.triggeringEvent?.type)) return;
  for (const [name, value] of attemptOf(detail.elt)) detail.formData.set(name, value);
});

document.addEventListener("htmx:afterRequest", ({ detail: { xhr, requestConfig } }) => {
  if (requestConfig?.verb !== "post") return;
  const sender = senderOf(requestConfig.elt);
  const sent = unconfirmed.get(sender);
  if (sent && (!xhr.status || xhr.status >= 500)) sent.count += 1;
  else if (xhr.status < 400) unconfirmed.delete(sender);
});

/** Kept with the page's place in the history, so that it is the same after Back. */
function keyOfPage() {
  if (!history.state?.[FIELD]) history.replaceState({ ...history.state, [FIELD]: newKey() }, "");
  return history.state[FIELD];
}

// A reload draws the page from what is stored, so what is sent from it is a new request and needs a new key.
if (history.state?.[FIELD] && performance.getEntriesByType("navigation")[0]?.type === "reload") {
  history.replaceState({ ...history.state, [FIELD]: null }, "");
}

addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  if (event.defaultPrevented || form.getAttribute("method") !== "post") return;
  if (!form.elements[FIELD]) form.append(Object.assign(document.createElement("input"), { type: "hidden", name: FIELD }));
  form.elements[FIELD].value = keyOfPage();
  // Sending it again would make the browser throw the first reply away, and with it a new login or token.
  const content = JSON.stringify([...new FormData(form, submitter)].map(([name, value]) => [name, value.name ?? value]));
  const isRepeat = leaving?.form === form && leaving.submitter === submitter && leaving.content === content;
  if (isRepeat && event.timeStamp - leaving.at < LEAVING_MS) event.preventDefault();
  else leaving = { form, submitter, content, at: event.timeStamp };
});
addEventListener("pageshow", () => (leaving = null));
