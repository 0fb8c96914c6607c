// An archived project refuses most writes. This switches off every control that would send one.

const refusals = JSON.parse(document.getElementById("refusals").textContent);
const CONTROLS = "button, input:not([type=hidden]), select, textarea";

function isAmong(patterns, address) {
  const { pathname } = new URL(address, location.href);
  return patterns.some((pattern) => new RegExp(pattern).test(pathname));
}

const isRefused = (address) => !isAmong(refusals.allowedPosts, address);

// Where a control posts to, or null. Read as attributes, since a field named "action" hides the form's property.
function destination(control) {
  const own = control.getAttribute("hx-post") ?? control.getAttribute("formaction");
  if (own !== null || !control.form || control.matches("button[type=button]")) return own;
  const { form } = control;
  return form.getAttribute("hx-post") ?? (form.matches("[method=post]") ? (form.getAttribute("action") ?? "") : null);
}

function switchOff() {
  for (const control of document.querySelectorAll(CONTROLS)) {
    const address = destination(control);
    if (address !== null && isRefused(address)) Object.assign(control, { disabled: true, title: "The project is archived" });
  }
  for (const link of document.querySelectorAll("main a[href]")) {
    if (link.origin !== location.origin || !isAmong(refusals.pages, link.href)) continue;
    if (link.matches(".button")) link.remove();
    else link.replaceWith(...link.childNodes);
  }
}

switchOff();
document.addEventListener("htmx:afterSwap", switchOff);
// Previews post by themselves, with no control.
document.addEventListener("htmx:confirm", (event) => {
  if (event.detail.verb === "post" && isRefused(event.detail.path)) event.preventDefault();
});
