// A text with its spans, in the same markup as apps/questions/kinds/spans/drawing.py.
const DEEPEST_LANE = 3;
export const RIGHT_TO_LEFT = /[\p{Script=Hebrew}\p{Script=Arabic}\p{Script=Syriac}\p{Script=Thaana}\p{Script=Nko}\p{Script=Adlam}]/u;

export function element(tag, className) {
  return Object.assign(document.createElement(tag), { className });
}

function lanesOf(marks, cuts) {
  const place = new Map(cuts.map((cut, index) => [cut, index]));
  const heights = new Uint16Array(cuts.length);
  const lanes = new Map();
  for (const mark of marks.toSorted((a, b) => a.end - a.start - (b.end - b.start))) {
    const covered = heights.subarray(place.get(mark.start), place.get(mark.end));
    lanes.set(mark, covered.reduce((a, b) => Math.max(a, b), 0));
    covered.fill(lanes.get(mark) + 1);
  }
  return lanes;
}

/** The text's direction just before each cut, or "" after punctuation. A span's label takes that direction. */
function directions(codePoints, cuts) {
  const found = new Map();
  let direction = "";
  for (const [index, cut] of cuts.entries()) {
    let at = cut - 1;
    while (at >= cuts[index - 1] && !/[\p{L}\n]/u.test(codePoints[at])) at--;
    if (at >= cuts[index - 1]) direction = codePoints[at] === "\n" ? "" : RIGHT_TO_LEFT.test(codePoints[at]) ? "rtl" : "ltr";
    found.set(cut, /[\p{L}\p{N}\p{M}]/u.test(codePoints[cut - 1] ?? "") ? direction : "");
  }
  return found;
}

/** Fill `root`, highlighting the range `picked`. Returns a map from each element to the mark that it draws. */
export function draw(root, codePoints, marks, { picked, classesOf }) {
  const edges = [...marks, ...(picked ? [picked] : [])].flatMap(({ start, end }) => [start, end]);
  const titles = new Map(JSON.parse(root.dataset.parts || "[]")); // by the offset at which each part starts
  const cuts = [...new Set([0, codePoints.length, ...edges, ...titles.keys()])].sort((a, b) => a - b);
  const [lanes, direction] = [lanesOf(marks, cuts), directions(codePoints, cuts)];
  const ahead = marks.toSorted((a, b) => b.start - a.start);
  const drawn = new Map();
  const opened = [];
  let covering = [];
  root.replaceChildren();

  for (const [index, start] of cuts.entries()) {
    while (ahead.at(-1)?.start === start) covering.push(ahead.pop());
    covering = covering.filter((mark) => start < mark.end).sort((a, b) => lanes.get(b) - lanes.get(a));
    while (opened.some((piece, depth) => drawn.get(piece) !== covering[depth])) {
      const piece = opened.pop();
      const { end, label } = drawn.get(piece);
      if (end === start) piece.appendChild(element("span", "span-tag")).dataset.label = label;
    }
    if (titles.has(start)) Object.assign((opened.at(-1) ?? root).appendChild(element("span", "part-title")).dataset, { start, title: titles.get(start) });
    for (const mark of covering.slice(opened.length)) {
      const piece = element("span", `span lane-${Math.min(lanes.get(mark), DEEPEST_LANE)} ${direction.get(mark.end)} ${classesOf(mark)}`);
      piece.classList.toggle("opens", mark.start === start);
      (opened.at(-1) ?? root).append(piece);
      opened.push(piece);
      drawn.set(piece, mark);
    }
    if (start === codePoints.length) break;
    let parent = opened.at(-1) ?? root;
    if (picked && picked.start <= start && start < picked.end) parent = parent.appendChild(element("span", "picked"));
    parent.append(codePoints.slice(start, cuts[index + 1]).join(""));
  }
  return drawn;
}
