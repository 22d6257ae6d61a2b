// What is kept of a text or of a call's arguments: masked, then cut, with the true size and a hash.

import { createHash } from "node:crypto";
import { Masker } from "./masking.js";

const HEAD = 12_000;
const TAIL = 4_000;
const LONGEST_ARGUMENTS = 64_000;
const SURROGATE = /[\ud800-\udfff]/;
const SURROGATE_PAIRS = /[\ud800-\udbff][\udc00-\udfff]/g;

/** @typedef {{size?: number, sha256?: string, masked?: number}} Account */

/**
 * @param {string} text
 * @returns {Account & {text: string}}
 */
export function textPayload(text) {
  const masker = new Masker();
  const whole = masker.text(text).toWellFormed();
  const kept = cut(whole);
  return { text: kept, ...account(masker, kept !== whole, text, whole) };
}

/**
 * The arguments keep their shape, unless they are too long even with each string cut.
 * @param {unknown} args
 * @returns {Account & {args: unknown}}
 */
export function argumentsPayload(args) {
  const masker = new Masker();
  const whole = JSON.stringify(args ?? null, (key, value) =>
    typeof value === "string" ? masker.field(key, value).toWellFormed() : value,
  );
  if (whole.length <= HEAD + TAIL) return { args: JSON.parse(whole), ...account(masker, false, "", "") };
  let kept = JSON.parse(whole, (_, value) => (typeof value === "string" ? cut(value) : value));
  if (characters(JSON.stringify(kept)) > LONGEST_ARGUMENTS) kept = cut(whole);
  return { args: kept, ...account(masker, JSON.stringify(kept) !== whole, JSON.stringify(args), whole) };
}

/**
 * For the fields that have no room for a size and a hash.
 * @param {unknown} text
 */
export function safeText(text) {
  return typeof text === "string" ? cut(new Masker().text(text).toWellFormed()) : undefined;
}

/**
 * Code points, as Python counts them.
 * @param {string} text
 */
export function characters(text) {
  return text.length - (text.match(SURROGATE_PAIRS)?.length ?? 0);
}

/** @param {string} text */
function cut(text) {
  const left = text.length > HEAD + TAIL ? characters(text) - HEAD - TAIL : 0;
  if (left <= 0) return text;
  let [head, tail] = [text.slice(0, HEAD), text.slice(-TAIL)];
  if (SURROGATE.test(head)) head = [...text.slice(0, 2 * HEAD)].slice(0, HEAD).join("");
  if (SURROGATE.test(tail)) tail = [...text.slice(-2 * TAIL)].slice(-TAIL).join("");
  return `${head}\n[cut: ${left} characters]\n${tail}`;
}

/**
 * The hash is of the masked text, so that it cannot confirm a guess at a secret.
 * @param {Masker} masker
 * @param {boolean} wasCut
 * @param {string} original
 * @param {string} masked
 * @returns {Account}
 */
function account(masker, wasCut, original, masked) {
  return {
    size: wasCut ? characters(original) : undefined,
    sha256: wasCut ? createHash("sha256").update(masked).digest("hex") : undefined,
    masked: masker.count || undefined,
  };
}
