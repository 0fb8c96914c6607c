// How many keys an item takes depends on its answers, so a quick typist may run on past the one that saves. Those keys
// were meant for the item just left. They are dropped until the person has paused with the next item on screen.
const PAUSE_MS = 250;
let lastAt = null; // of the last key, or of the next item's appearing; null while keys are let through
let isPreviewed = false;

export function holdKeys() {
  [lastAt, isPreviewed] = [performance.now(), false];
}

// The prefetched item is shown right after `holdKeys`. Any other comes with the reply.
document.addEventListener("desk-previewed", () => (isPreviewed = true));
document.addEventListener("desk-replaced", () => {
  if (lastAt !== null && !isPreviewed) lastAt = performance.now();
});

addEventListener(
  "keydown",
  (event) => {
    const { isTrusted, ctrlKey, metaKey, altKey, key, timeStamp } = event;
    if (lastAt === null || !isTrusted || ctrlKey || metaKey || altKey || !/^(.|Enter|Backspace)$/u.test(key)) return;
    const isWaiting = !isPreviewed && document.querySelector("[data-desk][aria-busy=true]");
    lastAt = isWaiting || timeStamp - lastAt < PAUSE_MS ? Math.max(lastAt, timeStamp) : null;
    if (lastAt === null) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  },
  true,
);
