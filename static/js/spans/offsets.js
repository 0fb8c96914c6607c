// The only place that knows of UTF-16: the browser counts in its units, and everything else in code points.
export const lengthOf = (text) => Array.from(text).length;

/** The offset of a point in the document. A point outside `root` counts as its nearer end. */
function offsetOf(root, node, offset) {
  const before = document.createRange();
  before.selectNodeContents(root);
  const side = before.comparePoint(node, offset);
  if (side < 0) return 0;
  if (side === 0) before.setEnd(node, offset);
  return lengthOf(before.toString());
}

/** What the browser has selected in `root`, if anything. */
export function selectedIn(root) {
  const selection = getSelection();
  if (!selection.rangeCount || selection.isCollapsed || !root.contains(selection.anchorNode)) return null;
  const { startContainer, startOffset, endContainer, endOffset } = selection.getRangeAt(0);
  return { start: offsetOf(root, startContainer, startOffset), end: offsetOf(root, endContainer, endOffset) };
}

/** The character that is drawn at a point, if any. The caret cannot tell: at the edge of a run in the other direction, it is at the run's other end. */
export function characterAt(root, x, y) {
  const lineHeight = parseFloat(getComputedStyle(root).lineHeight) || 0;
  const range = document.createRange();
  function holds(node, from, to) {
    range.setStart(node, from);
    range.setEnd(node, to);
    const isOnLine = ({ top, height }) => Math.abs(y - top - height / 2) <= Math.max(height, lineHeight) / 2;
    return [...range.getClientRects()].some((box) => box.left <= x && x < box.right && isOnLine(box));
  }
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode;
    let [from, to] = [0, node.length];
    if (!holds(node, from, to)) continue;
    while (to - from > 1) {
      const middle = (from + to) >> 1;
      if (holds(node, from, middle)) to = middle;
      else from = middle;
    }
    return offsetOf(root, node, to) - 1;
  }
  return null;
}

/** The place between two characters that is nearest to a point. */
export function offsetAt(root, x, y) {
  const position = document.caretPositionFromPoint?.(x, y);
  const range = position ? null : document.caretRangeFromPoint?.(x, y);
  const node = position?.offsetNode ?? range?.startContainer;
  const caret = node && root.contains(node) ? offsetOf(root, node, position?.offset ?? range.startOffset) : null;
  const under = characterAt(root, x, y);
  return under === null || caret === under + 1 ? caret : under;
}

/** Where the character at an offset is on screen. */
export function boxOf(root, offset) {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  for (let left = offset; walker.nextNode(); ) {
    const codePoints = Array.from(walker.currentNode.data);
    if (left < codePoints.length) {
      const range = document.createRange();
      const start = codePoints.slice(0, left).join("").length;
      range.setStart(walker.currentNode, start);
      range.setEnd(walker.currentNode, start + codePoints[left].length);
      return [...range.getClientRects()].findLast((box) => box.width) ?? range.getBoundingClientRect();
    }
    left -= codePoints.length;
  }
  return root.getBoundingClientRect();
}
