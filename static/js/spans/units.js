// What a selection is made of: the server's words or, with snapping off, visible characters.
import { lengthOf } from "./offsets.js";

export function characters(text) {
  const found = [];
  let start = 0;
  for (const { segment } of new Intl.Segmenter().segment(text)) {
    const end = start + lengthOf(segment);
    if (segment.trim()) found.push({ start, end });
    start = end;
  }
  return found;
}

export const overlap = (a, b) => Math.max(0, Math.min(a.end, b.end) - Math.max(a.start, b.start));
export const sameRange = (a, b) => a.start === b.start && a.end === b.end;

/** The ranges that lie within none of `outers`. */
export function outside(ranges, outers) {
  const byStart = (a, b) => a.start - b.start;
  const ahead = outers.toSorted(byStart).reverse();
  let reach = 0;
  return ranges.toSorted(byStart).filter(({ start, end }) => {
    while (ahead.at(-1)?.start <= start) reach = Math.max(reach, ahead.pop().end);
    return end > reach;
  });
}

/** The range widened to whole units and stripped of spaces, or null if it touches none. */
export function snap(units, range) {
  const touched = units.filter((unit) => overlap(unit, range));
  return touched.length ? { start: touched[0].start, end: touched.at(-1).end } : null;
}

export function neighbour(units, range, step) {
  if (!range) return units.at(step > 0 ? 0 : -1);
  return step > 0 ? units.find((unit) => unit.end > range.end) : units.findLast((unit) => unit.start < range.start);
}

/** The places that one edge of a range can take without leaving it empty. */
function stops(units, range, edge) {
  return units.map((unit) => unit[edge]).filter((at) => (edge === "start" ? at < range.end : at > range.start));
}

export function nudged(units, range, edge, step) {
  const places = stops(units, range, edge);
  const at = step > 0 ? places.find((each) => each > range[edge]) : places.findLast((each) => each < range[edge]);
  return at === undefined ? null : { start: range.start, end: range.end, [edge]: at };
}

export function dragged(units, range, edge, offset) {
  const nearer = (a, b) => (Math.abs(b - offset) < Math.abs(a - offset) ? b : a);
  return { start: range.start, end: range.end, [edge]: stops(units, range, edge).reduce(nearer, range[edge]) };
}

/** Every range with the same text that begins and ends with a unit, so that "Al" is not found in "Also". */
export function occurrences(units, codePoints, range) {
  const wanted = codePoints.slice(range.start, range.end);
  const ends = new Set(units.map((unit) => unit.end));
  const found = [];
  for (const { start } of units) {
    const each = { start, end: start + wanted.length };
    const matches = ends.has(each.end) && wanted.every((letter, index) => codePoints[start + index] === letter);
    if (matches && !overlap(each, range) && start >= (found.at(-1)?.end ?? 0)) found.push(each);
  }
  return found;
}

const CAPITAL = /^[\p{Lu}\p{Lt}]/u;
const CASELESS = /^\p{Lo}/u;
const MOST_WORDS_PASSED = 6;

/**
 * Where Space jumps to: each run of capitalised words, and each @name or #tag. So that text without capitals need not be
 * crossed word by word, also the start of each clause in a caseless script, and one word in every long stretch.
 */
export function likelyNames(words, codePoints) {
  const found = [];
  let passed = 0;
  for (const [index, word] of words.entries()) {
    const [first, before, last] = [codePoints[word.start], words[index - 1], found.at(-1)];
    const gap = last?.isName && word.start - last.end < 2 ? codePoints.slice(last.end, word.start).join("") : null;
    const isTagged = before?.end === word.start && "@#".includes(codePoints[before.start]);
    const isName = isTagged || (CAPITAL.test(first) && !(first === "I" && word.end - word.start === 1));
    const opensClause = CASELESS.test(first) && !CASELESS.test(codePoints[before?.start] ?? "");
    if (!/[\p{L}\p{N}]/u.test(first)) continue;
    if (gap === "_" || (isName && (gap === " " || gap === "-"))) last.end = word.end;
    else if (isName || opensClause || passed === MOST_WORDS_PASSED) found.push({ ...word, isName });
    passed = found.at(-1)?.end === word.end ? 0 : passed + 1;
  }
  return found;
}
