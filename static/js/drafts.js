// Keeps an unfinished answer on the server. One request at a time, so that drafts cannot overtake each other.
import { attemptOf } from "./repeats.js";
import { credentials, isSignedOut, reportSignedOut } from "./requests.js";
import { announce } from "./swaps.js";

const RETRY_MS = 4000;
const KEEPALIVE_BYTES = 60_000; // browsers refuse more
const unsent = new Map(); // by form, since the person may move on before a draft has gone
let sending = false;
let isStuck = false;
let heldBack = null; // sends the request that waits for the drafts

function report(form, words, failed) {
  // A submit in flight makes its draft stale, which is not a failure.
  if (!form.isConnected || form.matches(".htmx-request")) return;
  const status = document.getElementById("status");
  status.textContent = words;
  status.classList.toggle("failing", failed);
  if (failed) announce(words);
}

async function post(form, body) {
  const headers = { ...credentials(), "HX-Request": "true" };
  const keepalive = body.toString().length < KEEPALIVE_BYTES;
  const request = { method: "POST", headers, body, keepalive, signal: AbortSignal.timeout(25_000) };
  return (await fetch(form.dataset.draft, request).catch(() => null))?.status;
}

async function send() {
  if (!unsent.size) heldBack?.();
  if (sending || !unsent.size) return;
  sending = true;
  const [[form, body]] = unsent;
  const status = await post(form, body);
  const isLatest = unsent.get(form) === body;
  // Retrying helps after a lost connection or a sign-out, but not after a refusal.
  const canRetry = !status || isSignedOut(status) || status >= 500;
  isStuck = canRetry;
  reportSignedOut(isSignedOut(status) && "Draft not saved: you are signed out. Sign in again in another tab, and it is saved from here.");
  if (isLatest && !canRetry) unsent.delete(form);
  if (status !== 204) report(form, canRetry ? "Draft not saved. Trying again" : "Draft not saved: this page is out of date", true);
  else if (isLatest) report(form, "Draft saved", false);
  if (canRetry) heldBack?.();
  if (canRetry) await new Promise((resume) => setTimeout(resume, RETRY_MS));
  sending = false;
  send();
}

function queue({ target }) {
  const form = target.closest("[data-draft]");
  // A submit in flight holds all that the draft would.
  if (!form || form.matches(".htmx-request")) return;
  unsent.set(form, new URLSearchParams([...new FormData(form), ...attemptOf(form)]));
  if (!document.querySelector("#status.failing")) report(form, "", false);
  send();
}

// Skip and Back wait for the last draft, or they could draw the same item from an older one.
document.addEventListener("htmx:confirm", (event) => {
  const { elt, target, issueRequest } = event.detail;
  if (event.defaultPrevented || !unsent.size || isStuck || !target?.matches("[data-desk]") || elt.matches("form")) return;
  event.preventDefault();
  heldBack = () => {
    heldBack = null;
    issueRequest();
  };
});

document.addEventListener("drafted", queue);
// A ticked box is read on "change", after other scripts have reacted to it. A typed field is read at every key.
const isTicked = (field) => field.matches("[type=checkbox], [type=radio]");
document.addEventListener("change", (event) => event.target.name && isTicked(event.target) && queue(event));
document.addEventListener("input", (event) => event.target.name && !isTicked(event.target) && queue(event));
addEventListener("beforeunload", (event) => {
  if (isStuck && [...unsent.keys()].some((form) => form.isConnected)) event.preventDefault();
});
addEventListener("pagehide", () => unsent.forEach((body, form) => post(form, body)));
