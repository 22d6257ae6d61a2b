import { useEffect, useRef, useState } from "preact/hooks";
import { RETRY_MS, Unreachable } from "../api/server";

export interface Loaded<T> {
  data?: T;
  error?: Error;
  reload: () => void;
}

/**
 * Loads again whenever the `question` changes, or one of `refreshers`, and keeps the last answer on show
 * meanwhile. After an error, only an answer to the same question stays. One request is in flight at a time,
 * so fast typing or a busy run never queues work at the server.
 */
export function useLoaded<T>(
  load: () => Promise<T>,
  question?: unknown,
  refreshers: unknown[] = [],
): Loaded<T> {
  const [outcome, setOutcome] = useState<{ data?: T; error?: Error; answers?: string }>({});
  const asked = JSON.stringify(question);
  const flight = useRef({ load, asked, busy: false, wanted: false }).current;
  Object.assign(flight, { load, asked });

  async function reload() {
    flight.wanted = true;
    if (flight.busy) return;
    flight.busy = true;
    while (flight.wanted) {
      flight.wanted = false;
      const answers = flight.asked;
      await flight.load().then(
        (data) => setOutcome({ data, answers }),
        (error) => setOutcome((last) => ({ ...(last.answers === answers && last), error })),
      );
    }
    flight.busy = false;
  }

  useEffect(() => void reload(), [asked, ...refreshers]);
  useRepeated(reload, RETRY_MS / 1000, outcome.error instanceof Unreachable);
  return { data: outcome.data, error: outcome.error, reload };
}

/** It rests while the tab is hidden. */
export function useRepeated(action: () => void, seconds: number, enabled = true): void {
  useEffect(() => {
    if (!enabled) return;
    const timer = setInterval(() => document.hidden || action(), seconds * 1000);
    return () => clearInterval(timer);
  }, [seconds, enabled]);
}
