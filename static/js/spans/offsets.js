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

export function offsetAt(root, x, y) {
  const position = document.caretPositionFromPoint?.(x, y);
  const range = position ? null : document.caretRangeFromPoint?.(x, y);
  const node = position?.offsetNode ?? range?.startContainer;
  return node && root.contains(node) ? offsetOf(root, node, position?.offset ?? range.startOffset) : null;
}

/** Where the character at an offset is on screen. */
export function boxOf(root, offset) {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  for (let left = offset; walker.nextNode(); ) {
    const letters = Array.from(walker.currentNode.data);
    if (left < letters.length) {
      const range = document.createRange();
      const start = letters.slice(0, left).join("").length;
      range.setStart(walker.currentNode, start);
      range.setEnd(walker.currentNode, start + letters[left].length);
      return [...range.getClientRects()].findLast((box) => box.width) ?? range.getBoundingClientRect();
    }
    left -= letters.length;
  }
  return root.getBoundingClientRect();
}
