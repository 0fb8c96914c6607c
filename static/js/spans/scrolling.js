// Keeping a place in the text clear of the bar above it and the panel below it, whose height changes.
const MARGIN = 28;

const sticks = (part) => part && getComputedStyle(part).position === "sticky";

/** Scroll as little as will show `part` or, with `centred`, so that it has text on both sides. */
export function reveal(part, panel, { centred = false } = {}) {
  if (!part?.checkVisibility({ visibilityProperty: true })) return;
  const bar = document.querySelector("[data-desk] .bar");
  const top = (sticks(bar) ? bar.offsetHeight : 0) + MARGIN;
  const isBelow = sticks(panel) && getComputedStyle(panel).bottom !== "auto";
  const bottom = document.documentElement.clientHeight - (isBelow ? panel.offsetHeight + MARGIN : 0) - MARGIN;
  const box = part.getBoundingClientRect();
  if (top <= box.top && box.bottom <= bottom) return;
  const nearest = box.top < top ? box.top - top : box.bottom - bottom;
  const wanted = centred ? (box.top + box.bottom - top - bottom) / 2 : nearest;
  // Of something too tall to show, the start.
  scrollBy(0, Math.min(wanted, box.top - top));
}
