// The label buttons, and finding one among many by typing.
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const partsOf = (text) => folded(text).split(/[^\p{L}\p{N}]+/u).filter(Boolean);

/** 0 if the name does not match, and more the better it does: "pol" finds "person-politician" before "metropolis". */
function fit(name, typed) {
  const [parts, wanted] = [partsOf(name), partsOf(typed)];
  if (!wanted.length) return Number(folded(name).includes(typed.trim()));
  if (parts.join() === wanted.join()) return 4;
  if (wanted.every((each) => parts.includes(each))) return 3;
  if (wanted.every((each) => parts.some((part) => part.startsWith(each)))) return 2;
  return Number(wanted.every((each) => folded(name).includes(each)));
}

export function followFilter(editor, signal) {
  const { root, work } = editor;
  const filter = root.querySelector("[data-filter]");
  if (!filter) return;
  const list = root.querySelector("[data-labels]");
  const buttons = [...list.querySelectorAll("button")];
  let [matches, chosen] = [buttons, 0];

  function show() {
    for (const button of buttons) button.classList.toggle("likely", Boolean(filter.value) && button === matches[chosen]);
    if (!filter.value) return;
    matches[chosen]?.scrollIntoView({ block: "nearest" });
    editor.say(matches.length ? `${matches[chosen].value}, ${chosen + 1} of ${matches.length}` : "No label matches");
  }

  function narrow() {
    const fits = new Map(buttons.map((button) => [button, fit(button.value, filter.value)]));
    matches = buttons.filter((button) => fits.get(button)).sort((a, b) => fits.get(b) - fits.get(a));
    chosen = 0;
    list.replaceChildren(...matches);
    show();
  }

  function leave() {
    if (filter.value) {
      filter.value = "";
      narrow();
    }
    if (document.activeElement === filter) editor.focus();
  }

  filter.addEventListener("input", narrow);
  work.addEventListener("change", leave);
  filter.addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && matches.length) {
      chosen = (chosen + step + matches.length) % matches.length;
      show();
    } else if (event.key === "Enter") {
      if (filter.value) matches[chosen]?.click();
    } else if (event.key === "Escape") leave();
    else return;
    event.preventDefault();
    event.stopPropagation();
  });

  // Words that wait for a label take every letter, so that typing "sport" does not skip the item.
  function capture(event) {
    const isLetter = /^\p{L}$/u.test(event.key) && !(event.ctrlKey || event.metaKey || event.altKey);
    const elsewhere = event.target.matches("input:not([type=checkbox], [type=radio]), textarea, dialog *");
    if (!isLetter || elsewhere || work.current?.kind !== "selection") return;
    event.stopPropagation();
    filter.focus();
  }
  document.addEventListener("keydown", capture, { capture: true, signal });
}
