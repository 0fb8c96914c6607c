// htmx leaves the page as it is when a request fails, so the work stays on screen. This says that it failed.
const failure = document.getElementById("failure");
let failedOn = null;

function fail({ detail }, message) {
  const saving = detail.requestConfig?.verb === "post";
  failure.textContent = saving ? `Not saved. ${message}` : message;
  failure.hidden = false;
  failedOn = detail.requestConfig?.verb;
  for (const status of document.querySelectorAll("[data-status]")) status.textContent = "";
}

export function csrfToken() {
  // Read anew each time, since signing in again in another tab changes it.
  return document.cookie.match(/(?:^|; )csrftoken=([^;]*)/)?.[1] ?? "";
}

document.addEventListener("htmx:configRequest", ({ detail }) => {
  detail.headers["X-CSRFToken"] = csrfToken();
});

document.addEventListener("htmx:responseError", (event) => {
  const { xhr } = event.detail;
  const explained = xhr.getResponseHeader("Content-Type")?.startsWith("text/plain");
  const unexplained = `The server answered with error ${xhr.status}. Try again, or reload the page.`;
  fail(event, explained ? xhr.responseText : unexplained);
});

for (const name of ["htmx:sendError", "htmx:timeout"]) {
  document.addEventListener(name, (event) => fail(event, "The server cannot be reached. Check the connection and try again."));
}

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  // A poll that succeeds must not take away the news of a save that failed.
  const supersedes = failedOn !== "post" || detail.requestConfig.verb === "post" || detail.target.matches("[data-desk]");
  if (!detail.isError && supersedes) failure.hidden = true;
});
