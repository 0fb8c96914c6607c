// A text with its spans, in the markup of apps/corpus/drawing.py. `letters` are the text's code points.
const DEEPEST_LANE = 3;

function element(tag, className) {
  return Object.assign(document.createElement(tag), { className });
}

function lanesOf(marks, length) {
  const heights = new Uint16Array(length);
  const lanes = new Map();
  for (const mark of marks.toSorted((a, b) => a.end - a.start - (b.end - b.start))) {
    const lane = heights.subarray(mark.start, mark.end).reduce((a, b) => Math.max(a, b), 0);
    heights.fill(lane + 1, mark.start, mark.end);
    lanes.set(mark, lane);
  }
  return lanes;
}

/** Fill `root`, highlighting the range `picked`. Returns a map from each element to the mark that it draws. */
export function draw(root, letters, marks, { picked, classesOf }) {
  const lanes = lanesOf(marks, letters.length);
  const edges = [...marks, ...(picked ? [picked] : [])].flatMap(({ start, end }) => [start, end]);
  const cuts = [...new Set([0, letters.length, ...edges])].sort((a, b) => a - b);
  const deepestFirst = marks.toSorted((a, b) => lanes.get(b) - lanes.get(a));
  const drawn = new Map();
  const opened = [];
  root.replaceChildren();

  for (const [index, start] of cuts.entries()) {
    const covering = deepestFirst.filter((mark) => mark.start <= start && start < mark.end);
    while (opened.some((piece, depth) => drawn.get(piece) !== covering[depth])) {
      const piece = opened.pop();
      const { end, label } = drawn.get(piece);
      if (end === start) piece.appendChild(element("span", "span-tag")).dataset.label = label;
    }
    for (const mark of covering.slice(opened.length)) {
      const piece = element("span", `span lane-${Math.min(lanes.get(mark), DEEPEST_LANE)} ${classesOf(mark)}`);
      piece.classList.toggle("opens", mark.start === start);
      (opened.at(-1) ?? root).append(piece);
      opened.push(piece);
      drawn.set(piece, mark);
    }
    if (start === letters.length) break;
    let parent = opened.at(-1) ?? root;
    if (picked && picked.start <= start && start < picked.end) parent = parent.appendChild(element("span", "picked"));
    parent.append(letters.slice(start, cuts[index + 1]).join(""));
  }
  return drawn;
}
