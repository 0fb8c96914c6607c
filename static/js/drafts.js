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
  // An answer on its way makes its draft stale, and that is no failure.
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
  // Trying again mends a lost connection or a sign-out, but not a refusal.
  const mayMend = !status || isSignedOut(status) || status >= 500;
  isStuck = mayMend;
  reportSignedOut(isSignedOut(status) && "Draft not saved: you are signed out. Sign in again in another tab, and it is saved from here.");
  if (isLatest && !mayMend) unsent.delete(form);
  if (status !== 204) report(form, mayMend ? "Draft not saved. Trying again" : "Draft not saved: this page is out of date", true);
  else if (isLatest) report(form, "Draft saved", false);
  if (mayMend) heldBack?.();
  if (mayMend) await new Promise((resume) => setTimeout(resume, RETRY_MS));
  sending = false;
  send();
}

function keep({ target }) {
  const form = target.closest("[data-draft]");
  if (!form) return;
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

document.addEventListener("drafted", keep);
document.addEventListener("change", (event) => event.target.name && keep(event));
addEventListener("beforeunload", (event) => {
  if (isStuck && [...unsent.keys()].some((form) => form.isConnected)) event.preventDefault();
});
addEventListener("pagehide", () => unsent.forEach((body, form) => post(form, body)));
