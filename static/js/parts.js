// Items with parts: the switch between rendered Markdown and its source, and scrolling to the turn that is judged.
const wantsSource = () => sessionStorage.markdown === "source";

/** Whichever is not shown waits in the template that follows, where a screen reader does not find it. */
function showAsWanted() {
  for (const words of document.querySelectorAll("[data-markdown]")) {
    if (words.classList.contains("rendered") !== wantsSource()) continue;
    const { content } = words.nextElementSibling;
    const shown = [...words.childNodes];
    words.replaceChildren(content);
    content.append(...shown);
    words.classList.toggle("rendered");
  }
  for (const button of document.querySelectorAll("[data-switches-source]")) {
    button.textContent = wantsSource() ? "Render the Markdown" : "Show the source";
  }
}

function showJudgedTurn() {
  const speaker = [...document.querySelectorAll("[data-desk] .judged:not(:has(mark)) .speaker")].find((each) => each.checkVisibility());
  speaker?.scrollIntoView({ block: "nearest" });
}

document.addEventListener("click", ({ target }) => {
  if (!target.closest("[data-switches-source]")) return;
  sessionStorage.markdown = wantsSource() ? "rendered" : "source";
  showAsWanted();
  // Or Enter, meant to save, would press this button again.
  target.closest("[data-desk]")?.focus({ preventScroll: true });
});

showAsWanted();
showJudgedTurn();
document.addEventListener("desk-previewed", () => {
  showAsWanted();
  showJudgedTurn();
});
document.addEventListener("htmx:afterSwap", ({ target }) => {
  showAsWanted();
  if (target.matches("[data-desk]")) showJudgedTurn();
});
