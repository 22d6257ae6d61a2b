// Where evidence goes: into the run that `critiqor monitor` opened, or into the spool that `critiqor watch` reads.

import { createHash } from "node:crypto";
import { appendFileSync, existsSync, mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { transition } from "./messages.js";
import { protect } from "./payloads.js";

/** @import { Event } from "./types.js" */
/** @import { Session } from "./session.js" */
/**
 * @typedef {object} Destination
 * @property {(session: Session | undefined, lines: string) => void} append
 * @property {(session: Session) => string} controlPath
 * @property {(session: Session) => string} gapPath an empty file, which a full disk still takes, tells of lost events
 */

const EVENT_FORMAT_VERSION = 1;
const SPOOL_LIMIT = 2 ** 30;
const WEIGHING_GAP_MS = 60_000;

/**
 * @param {string} folder
 * @returns {Destination}
 */
export function runFolder(folder) {
  const [events, seal, control] = ["events.jsonl", "session.json", "control.json"].map((name) => join(folder, name));
  return {
    append(_, lines) {
      if (!existsSync(seal)) appendFileSync(events, lines, { mode: 0o600 });
    },
    controlPath: () => control,
    gapPath: () => join(folder, ".gap"),
  };
}

/**
 * A file for each session, which its sub-agents share. It is opened anew for each write, so that the reader
 * can take it away at any moment.
 * @param {string} folder
 * @returns {Destination}
 */
export function spool(folder, limit = SPOOL_LIMIT) {
  let [size, weighedAt] = [0, 0];
  /** @type {WeakMap<Session, string>} */
  const stems = new WeakMap();
  /** @param {Session} session */
  const stem = ({ root }) => {
    if (!stems.has(root)) stems.set(root, join(folder, createHash("sha256").update(root.key).digest("hex").slice(0, 24)));
    return stems.get(root);
  };
  return {
    append(session, lines) {
      if (!session) return;
      if (Date.now() - weighedAt > WEIGHING_GAP_MS) [size, weighedAt] = [sizeOf(folder), Date.now()];
      if (size > limit) throw new Error("the spool was full, because `critiqor watch` was not running");
      const write = () => appendFileSync(`${stem(session)}.jsonl`, lines, { mode: 0o600 });
      try {
        write();
      } catch {
        mkdirSync(folder, { recursive: true, mode: 0o700 });
        write();
      }
    },
    controlPath: (session) => `${stem(session)}.control`,
    gapPath: (session) => `${stem(session)}.gap`,
  };
}

/** @param {string} folder */
function sizeOf(folder) {
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names.reduce((sum, name) => sum + (statSync(join(folder, name), { throwIfNoEntry: false })?.size ?? 0), 0);
}

export class Evidence {
  /** @type {WeakMap<object, string>} why events of a session were lost, until that is on record */
  #gaps = new WeakMap();

  /** @param {Destination} destination */
  constructor(destination) {
    this.destination = destination;
  }

  /**
   * One write of whole lines, so a reader never sees one event inside another.
   * @param {Session | undefined} session
   * @param {Event[]} events
   */
  record(session, events) {
    if (events.length === 0) return;
    const gap = this.#gaps.get(session ?? this);
    const common = {
      v: EVENT_FORMAT_VERSION,
      type: "",
      time: Date.now() / 1000,
      session: session?.key,
      parent: session?.parent?.key,
      agent: session?.agent,
      turn: session?.turn,
      trigger: session?.trigger,
      job: session?.job,
    };
    // After a failed write, the file may end in half a line.
    let lines = gap ? `\n${JSON.stringify({ ...common, ...transition("capture_gap", { reason: gap }) })}\n` : "";
    for (const event of events) lines += `${JSON.stringify({ ...common, ...protect(event) })}\n`;
    try {
      this.destination.append(session, lines);
    } catch (error) {
      // There may be no later write to admit it in.
      if (session) appendFileSync(this.destination.gapPath(session), "", { mode: 0o600 });
      throw error;
    }
    this.#gaps.delete(session ?? this);
    if (gap && session) rmSync(this.destination.gapPath(session), { force: true });
  }

  /**
   * @param {Session | undefined} session
   * @param {string} reason
   */
  noteGap(session, reason) {
    this.#gaps.set(session ?? this, reason);
  }
}
