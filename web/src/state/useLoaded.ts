import { useEffect, useRef, useState } from "preact/hooks";

export interface Loaded<T> {
  data?: T;
  error?: Error;
  reload: () => void;
}

/**
 * Loads again whenever an input changes, and keeps the last answer on show meanwhile. One request is in
 * flight at a time, so fast typing or a busy run never queues work at the server.
 */
export function useLoaded<T>(load: () => Promise<T>, inputs: unknown[]): Loaded<T> {
  const [outcome, setOutcome] = useState<{ data?: T; error?: Error }>({});
  const flight = useRef({ load, busy: false, wanted: false }).current;
  flight.load = load;

  async function reload() {
    flight.wanted = true;
    if (flight.busy) return;
    flight.busy = true;
    while (flight.wanted) {
      flight.wanted = false;
      await flight.load().then(
        (data) => setOutcome({ data }),
        (error) => setOutcome(({ data }) => ({ data, error })),
      );
    }
    flight.busy = false;
  }

  useEffect(() => void reload(), inputs);
  return { ...outcome, reload };
}

export function useRepeated(action: () => void, seconds: number, enabled = true): void {
  useEffect(() => {
    if (!enabled) return;
    const timer = setInterval(action, seconds * 1000);
    return () => clearInterval(timer);
  }, [seconds, enabled]);
}
