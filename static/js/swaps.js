// After htmx has replaced a part of the page, the focus stays where the person was and a screen reader hears what is new.
// An element with data-announce is spoken when it first appears: the attribute's words, or else its own.
const CONTROLS = "a[href], button, input, select, textarea, summary";
let before = { said: new Set() };

const isShown = (part) => part.checkVisibility({ visibilityProperty: true });
const wordsOf = (part) => (part.dataset.announce || part.textContent).trim().replace(/\s+/g, " ");
const announcements = () => [...document.querySelectorAll("[data-announce]")].filter(isShown).map(wordsOf);
const signature = (control) => [control.tagName, control.name, control.getAttribute("href"), control.textContent.trim()].join("\n");

export function announce(...words) {
  // A new node each time, so that the same words are spoken again.
  document.getElementById("announcer").replaceChildren(words.filter(Boolean).join(". "));
}

function restoreFocus(target) {
  if (!before.focused || before.focused.isConnected || document.activeElement !== document.body) return;
  const within = target.isConnected ? target : (document.getElementById(target.id) ?? document.body);
  const counterpart = [...within.querySelectorAll(CONTROLS)].find((each) => signature(each) === signature(before.focused));
  for (const candidate of [counterpart, within, document.querySelector("main")].filter(Boolean)) {
    if (!candidate.matches(`${CONTROLS}, [tabindex], body`)) candidate.tabIndex = -1;
    candidate.focus({ preventScroll: true });
    if (document.activeElement !== document.body) return;
  }
}

function showDesk(desk) {
  // Before anything is announced, so that a new harmful text is covered by then.
  document.dispatchEvent(new Event("desk-replaced"));
  desk.focus({ preventScroll: true });
  if (desk.getBoundingClientRect().top < 0) window.scrollTo(0, 0);
  return [...desk.querySelectorAll("[data-status], [data-text]")].reverse();
}

document.addEventListener("htmx:beforeSwap", () => {
  before = { focused: document.activeElement, said: new Set(announcements()) };
});

document.addEventListener("htmx:afterSwap", ({ target }) => {
  const parts = target.matches("[data-desk]") ? showDesk(target) : target.matches("[data-status]") ? [target] : [];
  const words = [...parts.filter(isShown).map(wordsOf), ...announcements().filter((each) => !before.said.has(each))];
  before.said = new Set(announcements());
  if (parts.length || words.length) announce(...words);
});

// By now htmx has focused any control that kept its id or asks for the focus.
document.addEventListener("htmx:afterSettle", ({ detail, target }) => restoreFocus(detail.target ?? target));
