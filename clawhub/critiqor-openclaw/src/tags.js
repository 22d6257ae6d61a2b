// Tells masked values apart by a hash whose key stays with the user, so that no guess can be checked.

import { createHmac, randomBytes, randomUUID } from "node:crypto";
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";

const TAG_LENGTH = 8;
const KEY_BYTES = 32;

/** @type {Buffer | undefined} */
let key;

/** @param {string} secret */
export function tag(secret) {
  return String.fromCharCode(...keyedDigest(secret).subarray(0, TAG_LENGTH).map((byte) => 97 + (byte % 26)));
}

/** @param {string} text */
export function keyedDigest(text) {
  key ??= usersKey();
  return createHmac("sha256", key).update(text).digest();
}

/** The one that Critiqor uses. Where none can be kept, one that lasts as long as the process. */
function usersKey() {
  const fresh = randomBytes(KEY_BYTES);
  try {
    const state = process.env.XDG_STATE_HOME || join(homedir(), ".local", "state");
    const path = join(process.env.CRITIQOR_HOME || join(state, "critiqor"), "masking-v1.key");
    if (!existsSync(path)) create(path, fresh);
    const kept = readFileSync(path);
    return kept.length === KEY_BYTES ? kept : fresh;
  } catch {
    return fresh;
  }
}

/**
 * Of processes that race, the first wins, and none sees half a key.
 * @param {string} path
 * @param {Buffer} fresh
 */
function create(path, fresh) {
  const draft = `${path}.${randomUUID()}`;
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  try {
    writeFileSync(draft, fresh, { mode: 0o600 });
    linkSync(draft, path);
  } catch (error) {
    if (!existsSync(path)) throw error;
  } finally {
    rmSync(draft, { force: true });
  }
}
