// Finds secrets in text, by the same rules as Critiqor. Its masking/rules.toml says what each field means.

import book from "./masking-rules.js";
import { tag } from "./tags.js";

/** @typedef {{start: number, end: number, rule: number}} Span */

const SHORTEST_TEXT = 10;
const NEARBY = 16;
const LONGEST_CUE = 80;
const MASK = /\[masked:[a-z_]{1,30}\]/;
const PLACEHOLDER = new RegExp(`^(?:${book.placeholder})`, "i");
const ANY_CUE = new RegExp(book.rules.map(({ cue }) => cue).join("|"), "gi");
const RULES = book.rules.map((rule) => ({
  ...rule,
  cue: new RegExp(rule.cue, "iy"),
  pattern: new RegExp(rule.pattern, `d${rule.reach ? "g" : "y"}${rule.ignore_case ? "i" : ""}`),
  notWithin: rule.not_within ? new RegExp(rule.not_within, "gi") : undefined,
}));

/** Masks any number of values, and counts the secrets in them. */
export class Masker {
  count = 0;

  /**
   * @param {string} text
   * @param {string} lead is read as if it came before the text
   */
  text(text, lead = "") {
    const whole = lead + text;
    if (whole.length < SHORTEST_TEXT) return text;
    let [masked, position] = ["", lead.length];
    for (const { start, end, rule } of merged(spans(whole, lead.length))) {
      const secret = whole.slice(start, end);
      const kind = RULES[rule].kind === "assignment" && looksGenerated(secret) ? "credential" : RULES[rule].kind;
      masked += `${whole.slice(position, start)}[masked:${kind}]#${tag(secret)}`;
      position = end;
      this.count++;
    }
    return masked + whole.slice(position);
  }
}

/**
 * @param {string} text
 * @param {number} lead its length
 */
function spans(text, lead) {
  /** @type {Span[]} */
  const found = [];
  const floors = RULES.map(() => 0);
  for (let cue = at(ANY_CUE, text, 0); cue; cue = at(ANY_CUE, text, cue.index + 1)) {
    for (const [number, rule] of RULES.entries()) {
      const place = cue.index >= floors[number] && secretPlace(rule, text, cue.index, floors[number]);
      if (!place) continue;
      const [start, end] = place;
      const value = text.slice(start, end);
      if (cue.index >= lead) floors[number] = end;
      if (start < lead) continue;
      const standsIn = PLACEHOLDER.test(value) || MASK.test(value);
      if (!standsIn && (!rule.generated || looksGenerated(value))) found.push({ start, end, rule: number });
    }
  }
  return found;
}

/**
 * @param {typeof RULES[number]} rule
 * @param {string} text
 * @param {number} cue where one starts
 * @param {number} floor where the rule's last match ends
 */
function secretPlace(rule, text, cue, floor) {
  if (!at(rule.cue, text, cue) || (rule.notWithin && isWithin(rule.notWithin, text, cue))) return undefined;
  const match = rule.reach
    ? at(rule.pattern, text.slice(0, cue + LONGEST_CUE), Math.max(cue - rule.reach, floor))
    : at(rule.pattern, text, cue);
  return match?.indices?.findLast(Boolean);
}

/**
 * @param {RegExp} pattern
 * @param {string} text
 * @param {number} index
 */
function isWithin(pattern, text, index) {
  const nearby = text.slice(0, index + NEARBY);
  pattern.lastIndex = Math.max(index - NEARBY, 0);
  return [...nearby.matchAll(pattern)].some((found) => found.index <= index && index < found.index + found[0].length);
}

/**
 * @param {RegExp} pattern
 * @param {string} text
 * @param {number} index
 */
function at(pattern, text, index) {
  pattern.lastIndex = index;
  return pattern.exec(text);
}

/** @param {Span[]} found */
function merged(found) {
  /** @type {Span[]} */
  const apart = [];
  for (const span of found.sort((one, other) => one.start - other.start)) {
    const last = apart.at(-1);
    if (!last || span.start >= last.end) apart.push(span);
    else [last.end, last.rule] = [Math.max(last.end, span.end), Math.min(last.rule, span.rule)];
  }
  return apart;
}

/**
 * Random text changes between small letters, capitals and digits far more often than a name does.
 * @param {string} value
 */
function looksGenerated(value) {
  const syllables = value.match(/[A-Z]?[a-z]+|[A-Z]+|[0-9]+/g) ?? [];
  const { length } = syllables.join("");
  const isRestless = length >= 16 && length < 3.5 * syllables.length;
  return (isRestless && /[A-Za-z0-9]{12}|[A-Za-z0-9+/]{32}/.test(value)) || /[0-9a-f]{24}/.test(value);
}
