// Keyboard shortcuts: a control with data-key is clicked by that key. The stylesheet shows the key on it, and "?" lists them all.
// data-key-also names further keys, data-key-repeats lets the key be held down, and data-key-listed keeps a control
// in the list while it cannot be used. Controls within data-idle take no keys, and a data-preview with the focus takes all.
const TYPING = "textarea, select, input:not([type=checkbox], [type=radio], [type=file])";
const PUNCTUATION = { Comma: ",", Period: ".", Semicolon: ";", BracketLeft: "[", BracketRight: "]" };

const usable = (control) => control.checkVisibility() && !control.matches(":disabled, :disabled *, [aria-busy=true] *, [data-idle] *, [data-preview]:not(:focus-within) *");
const controls = () => [...(document.activeElement.closest("[data-preview]") ?? document).querySelectorAll("[data-key]")].filter(usable);

/** On a Hebrew, Russian or Greek layout, a key stands for what an English keyboard has in its place. */
export function latin({ key, code }) {
  const [, letter, digit] = code.match(/^(?:Key(\w)|Digit(\d))$/) ?? [];
  const isOther = /^[^\0-\x7f]+$/.test(key) || (key === "'" && letter === "W"); // Hebrew has its apostrophe there
  return (isOther && (letter?.toLowerCase() ?? digit ?? PUNCTUATION[code])) || key;
}

export function keyOf(event) {
  const key = latin(event);
  const withControl = event.ctrlKey || event.metaKey;
  if (withControl && event.key === "Enter") return "Ctrl+Enter";
  if (event.altKey || event.target.matches(TYPING)) return null;
  if (withControl) return key === "z" && !event.shiftKey ? "Ctrl+z" : null;
  if (event.key.startsWith("Arrow")) {
    return event.target.matches("[type=radio], .drawer") ? null : `${event.shiftKey ? "Shift+" : ""}${event.key}`;
  }
  if (event.key === " ") return event.target.matches("a, button, summary, input, .drawer") ? null : `${event.shiftKey ? "Shift+" : ""}Space`;
  if (event.key === "Enter" && event.target.matches("a, button, summary")) return null;
  // Shift makes a capital here, and Caps Lock does not.
  if (/^[a-z]$/i.test(key)) return event.shiftKey ? key.toUpperCase() : key.toLowerCase();
  return key;
}

document.addEventListener("keydown", (event) => {
  if (event.defaultPrevented || event.isComposing || document.querySelector("dialog[open]")) return;
  const key = keyOf(event);
  const control = key && controls().find(({ dataset }) => dataset.key === key || dataset.keyAlso?.split(" ").includes(key));
  if (!control) return;
  event.preventDefault();
  // A key held down would answer items that nobody has read.
  if (event.repeat && !("keyRepeats" in control.dataset)) return;
  const field = control.matches(TYPING) ? control : control.querySelector(TYPING);
  if (field) field.focus();
  else control.click();
});

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

const spelled = (key) => (/^[A-Z]$/.test(key) ? `Shift+${key}` : key);
const SHORT = { ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", Escape: "Esc" };
const printed = (key) => spelled(key).replace(/Arrow\w+|Escape/, (name) => SHORT[name]);

document.querySelector("[data-opens=keys]")?.addEventListener("click", () => {
  const inMain = (control) => (control.closest("main") ? 0 : 1);
  const rows = [...document.querySelectorAll("[data-key]")]
    .filter((control) => usable(control) || "keyListed" in control.dataset)
    .sort((a, b) => inMain(a) - inMain(b))
    .map((control) => {
      const title = control.dataset.keyTitle ?? (control.labels?.[0] ?? control).textContent.trim();
      return element("div", element("dt", element("kbd", printed(control.dataset.key))), element("dd", title));
    });
  document.querySelector("[data-key-list]").replaceChildren(...new Map(rows.map((row) => [row.textContent, row])).values());
});

function describe() {
  for (const control of document.querySelectorAll("[data-key]")) {
    const { key } = control.dataset;
    (control.control ?? control).setAttribute("aria-keyshortcuts", spelled(key).replace("Ctrl", "Control"));
  }
}
describe();
document.addEventListener("htmx:afterSwap", describe);
