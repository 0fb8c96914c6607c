// htmx leaves the page as it is when a request fails, so the work stays on screen. This shows that the page is waiting,
// says what is known of a failure, offers to send a form again, and asks before anything takes an unsent form away.
import { ask } from "./presses.js";
import { lostReplies } from "./repeats.js";

const SLOW_MS = 4000;
const SIGNED_OUT = "You are signed out. Sign in again in another tab, then try again here.";
const failure = document.getElementById("failure");
const underWay = new Map(); // from each submitted form to the timer that will call it slow
const unsent = new Map(); // from each form whose sending failed to its button, and what to say about it
let otherFailure = null; // the latest failure that sending again would not fix

const csrfToken = () => document.cookie.match(/(?:^|; )(?:__\w+-)?csrftoken=([^;]*)/)?.[1] ?? "";

/** Read each time, since signing in again in another tab changes the token, and perhaps the person. */
export const credentials = () => ({ "X-CSRFToken": csrfToken(), "X-Page-User": document.body.dataset.user ?? "" });

/** With its cookies gone altogether, a browser fails the CSRF check before it is asked to sign in. */
export const isSignedOut = (status) => status === 401 || (status === 403 && !csrfToken());

const isSubmission = ({ requestConfig }) => requestConfig?.verb === "post" && requestConfig.triggeringEvent?.type === "submit";

function control(tag, words, key, properties) {
  const made = Object.assign(document.createElement(tag), { textContent: words, className: "button small", ...properties });
  made.dataset.key = key;
  return made;
}

function recoveryButtons(form, { submitter, signedOut, again }) {
  const row = Object.assign(document.createElement("div"), { className: "row" });
  if (signedOut) row.append(control("a", "Sign in, in a new tab", "@", { href: document.body.dataset.signIn, target: "_blank" }));
  // A click, since htmx takes the button's value from that.
  const onclick = () => (submitter?.isConnected ? submitter.click() : form.requestSubmit());
  if (form) row.append(control("button", again, "Ctrl+Enter", { type: "button", onclick }));
  return row;
}

function show() {
  for (const form of unsent.keys()) if (!form.isConnected) unsent.delete(form);
  const [form, state] = [...unsent][0] ?? [];
  const parts = form ? [state.message, recoveryButtons(form, state)] : otherFailure ? [otherFailure.message, ...(otherFailure.signedOut ? [recoveryButtons(null, otherFailure)] : [])] : [];
  failure.replaceChildren(...parts);
  failure.hidden = !parts.length;
}

/** For work that is sent in the background. With no `cause`, the notice is taken away again. */
export function reportSignedOut(cause) {
  if (cause ? cause === otherFailure?.message : !otherFailure?.signedOut) return;
  otherFailure = cause ? { message: cause, verb: "post", signedOut: true } : null;
  show();
}

function finish(form) {
  clearTimeout(underWay.get(form));
  underWay.delete(form);
}

function fail({ detail }, cause, { canRetry, signedOut = false, again = "Send again" }) {
  const { verb, elt: form, triggeringEvent } = detail.requestConfig ?? {};
  // With no reply, or one that tells of a crash, the server may have saved it all the same. So may an earlier try.
  const isInDoubt = !detail.xhr.status || detail.xhr.status >= 500 || (signedOut && lostReplies(form));
  const message = verb === "post" ? `${isInDoubt ? "Not confirmed" : "Not saved"}. ${cause}` : cause;
  finish(form);
  if (isSubmission(detail) && canRetry) {
    const { submitter } = triggeringEvent;
    unsent.set(form, { message, submitter, signedOut, again });
    // Where a button is the whole answer, nothing else on the screen says which one it was.
    for (const choice of submitter?.matches(".choice") ? form.querySelectorAll("button.choice") : []) {
      choice.classList.toggle("chosen", choice === submitter);
    }
  } else {
    unsent.delete(form);
    if (verb === "post" || otherFailure?.verb !== "post") otherFailure = { message, verb, signedOut };
  }
  show();
  for (const status of document.querySelectorAll("[data-status]")) status.textContent = "";
}

document.addEventListener("htmx:configRequest", ({ detail }) => {
  Object.assign(detail.headers, credentials());
  // Django would believe the form's old token before the header's.
  if (detail.verb === "post") detail.formData.delete("csrfmiddlewaretoken");
});

document.addEventListener(
  "submit",
  ({ target }) => {
    const field = target.querySelector("[name=csrfmiddlewaretoken]");
    if (field && csrfToken()) field.value = csrfToken();
  },
  true,
);

// What is about to be replaced takes no keys or clicks, which would be lost with it.
document.addEventListener("htmx:beforeSend", ({ detail }) => {
  const { target, xhr, requestConfig } = detail;
  const waiting = target.matches("[data-desk]") ? target : isSubmission(detail) ? requestConfig.elt : null;
  if (!waiting) return;
  waiting.setAttribute("aria-busy", "true");
  const status = waiting.querySelector("[data-status]");
  status?.replaceChildren(isSubmission(detail) ? "Saving…" : "Loading…");
  status?.classList.remove("failing");
  // Ahead of other listeners, which may press keys that were held back.
  xhr.addEventListener("readystatechange", () => xhr.readyState === xhr.DONE && waiting.removeAttribute("aria-busy"));
});

document.addEventListener("htmx:beforeSend", ({ detail }) => {
  if (!isSubmission(detail)) return;
  const form = detail.requestConfig.elt;
  const slow = () => {
    otherFailure = { message: "Not confirmed yet. Still waiting for the server." };
    show();
  };
  finish(form);
  underWay.set(form, setTimeout(slow, SLOW_MS));
  detail.xhr.addEventListener("abort", () => finish(form));
});

// Before htmx acts on the reply, which may be to leave the page.
document.addEventListener("htmx:beforeOnLoad", ({ detail }) => {
  if (detail.xhr.status >= 400) return;
  const { verb, elt } = detail.requestConfig;
  finish(elt);
  const wasUnsent = isSubmission(detail) && unsent.delete(elt);
  // A poll that succeeds must not take away the notice of a failed save.
  const supersedes = otherFailure && (otherFailure.verb !== "post" || verb === "post" || detail.target.matches("[data-desk]"));
  if (supersedes) otherFailure = null;
  if (wasUnsent || supersedes) show();
});

document.addEventListener("htmx:afterSwap", () => [...unsent.keys()].some((form) => !form.isConnected) && show());

document.addEventListener("htmx:responseError", (event) => {
  const { xhr, requestConfig } = event.detail;
  const signedOut = isSignedOut(xhr.status);
  const explained = xhr.getResponseHeader("Content-Type")?.startsWith("text/plain");
  const unexplained = signedOut ? SIGNED_OUT : `The server answered with error ${xhr.status}. Try again, or reload the page.`;
  // The page was out of date, and the server has said what is saved. With these fields, a resend replaces that.
  const current = Object.entries(JSON.parse(xhr.getResponseHeader("X-Current-Fields") ?? "{}"));
  for (const [name, value] of current) requestConfig.elt.elements[name].value = value;
  const canRetry = signedOut || xhr.status >= 500 || current.length > 0;
  fail(event, explained ? xhr.responseText : unexplained, { signedOut, canRetry, again: current.length ? "Replace it" : undefined });
});

for (const name of ["htmx:sendError", "htmx:timeout"]) {
  document.addEventListener(name, (event) => {
    fail(event, "The server cannot be reached. Check the connection and try again.", { canRetry: true });
  });
}

document.addEventListener("htmx:confirm", (event) => {
  const { elt, target } = event.detail;
  const loses = target?.matches("[data-desk]") && [...unsent.keys()].some((form) => form !== elt && target.contains(form));
  if (loses && !ask("What you entered here is not confirmed as saved. Go on without sending it again?")) event.preventDefault();
});

addEventListener("beforeunload", (event) => {
  if ([...underWay.keys(), ...unsent.keys()].some((form) => form.isConnected)) event.preventDefault();
});
