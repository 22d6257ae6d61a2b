// What is kept of an event's content: masked, then cut, with its true size and a hash.

import { createHash } from "node:crypto";
import { Masker } from "./masking.js";
import { keyedDigest } from "./tags.js";

/** @import { Event } from "./types.js" */

const LONGEST_TEXT = 64_000;
const GAP = "\n...\n";
const DEEPEST_NESTING = 64;
const LONGEST_LEAD = 120;
const CONTENT_FIELDS = ["tool", "text", "summary", "args", "message", "reason", "query", "path", "details"];
const ACCOUNTED_TYPES = new Set(["message", "tool_call", "tool_output", "context_event"]);
const SURROGATE_PAIRS = /[\ud800-\udbff][\udc00-\udfff]/g;

/**
 * A copy that is safe to write.
 * @param {Event} event
 * @returns {Event}
 */
export function protect(event) {
  const scrubber = new Scrubber();
  const clean = { ...event };
  for (const name of CONTENT_FIELDS) if (event[name]) clean[name] = scrubber.scrub(event[name]);
  if (!ACCOUNTED_TYPES.has(event.type)) return clean;
  clean.masked = scrubber.masker.count || undefined;
  if (scrubber.wasCut) {
    const whole = event.type === "tool_call" ? JSON.stringify(event.args) : String(event.text || event.summary);
    clean.size = characters(whole);
    // A plain hash would confirm a guess at a secret.
    clean.sha256 = (clean.masked ? keyedDigest(whole) : createHash("sha256").update(whole).digest()).toString("hex");
  }
  return clean;
}

/**
 * Code points, as Python counts them.
 * @param {string} text
 */
export function characters(text) {
  return text.length - (text.match(SURROGATE_PAIRS)?.length ?? 0);
}

class Scrubber {
  masker = new Masker();
  wasCut = false;
  /** For all the strings and items of one event together. */
  #room = 4 * LONGEST_TEXT;

  /**
   * @param {unknown} value
   * @returns {unknown}
   */
  scrub(value, depth = 0, lead = "") {
    this.#room -= 4;
    if (typeof value === "string") return this.#text(value, lead);
    if (value === null || typeof value !== "object") return typeof value === "bigint" ? String(value) : value;
    if (depth >= DEEPEST_NESTING) {
      this.wasCut = true;
      return "[nested too deeply]";
    }
    const entries = [];
    let words = ""; // a list may be a command, in which `--password` gives the next word away
    for (const [name, item] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
      if (this.#room <= 0) {
        this.wasCut = true;
        break;
      }
      const key = typeof name === "string" ? this.#text(name) : undefined;
      const clean = this.scrub(item, depth + 1, key === undefined ? words : `${key.slice(-LONGEST_LEAD)}=\x02`);
      words = key === undefined && typeof clean === "string" ? `${words}${clean} `.slice(-LONGEST_LEAD) : "";
      entries.push([key, clean]);
    }
    return Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
  }

  /**
   * Masking comes first, so that the cut cannot leave half a secret that no rule knows.
   * @param {string} original
   */
  #text(original, lead = "") {
    let text = this.masker.text(original, lead).toWellFormed();
    const limit = Math.min(LONGEST_TEXT, Math.max(this.#room, 200));
    if (text.length > limit && characters(text) > limit) {
      this.wasCut = true;
      text = withoutMiddle(text, Math.floor((limit - GAP.length) / 2));
    }
    this.#room -= characters(text);
    return text;
  }
}

/**
 * The end of an output often holds its verdict.
 * @param {string} text
 * @param {number} kept code points at each end
 */
function withoutMiddle(text, kept) {
  if (characters(text) === text.length) return `${text.slice(0, kept)}${GAP}${text.slice(-kept)}`;
  const [head, tail] = [[...text.slice(0, 2 * kept)].slice(0, kept), [...text.slice(-2 * kept)].slice(-kept)];
  return `${head.join("")}${GAP}${tail.join("")}`;
}
