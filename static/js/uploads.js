// Choosing a file sends it. An ordinary request, since a large file outlasts htmx's timeout.
const input = document.querySelector("[data-submits]");

input.addEventListener("change", () => {
  const most = Number(input.dataset.submits) || Infinity;
  input.setCustomValidity(input.files.length > most ? `Choose up to ${most} files, or pack them as a zip.` : "");
  if (input.files.length) input.form.requestSubmit();
});

input.form.addEventListener("submit", () => (document.getElementById("uploading").hidden = false));
window.addEventListener("pageshow", ({ persisted }) => {
  if (!persisted) return;
  document.getElementById("uploading").hidden = true;
  input.form.reset();
});
