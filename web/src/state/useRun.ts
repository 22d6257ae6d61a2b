import { useEffect, useState } from "preact/hooks";
import { RETRY_MS, server, Unreachable } from "../api/server";
import { report, source } from "../api/source";
import type { Diagnosis, RunRecord } from "../api/types";

const RECORD_POLL_MS = 2000;

export interface Run {
  id: string;
  record: RunRecord;
  diagnosis: Diagnosis;
  /** Call it after changing the run. */
  reload: () => void;
}

interface State {
  record?: RunRecord;
  diagnosis?: Diagnosis;
  error?: Error;
}

/** Loads a run and keeps it current. */
export function useRun(id: string | undefined): State & { run?: Run } {
  const [state, setState] = useState<State & { id?: string }>({});
  const [attempt, setAttempt] = useState(0);

  useEffect(() => {
    if (!id) return;
    return follow(id, (changes) => setState((old) => ({ ...(old.id === id && old), ...changes, id })));
  }, [id, attempt]);

  if (!id || state.id !== id) return {};
  const { record, diagnosis } = state;
  const reload = () => setAttempt((count) => count + 1);
  return { ...state, run: record && diagnosis && { id, record, diagnosis, reload } };
}

/** Each message holds the whole diagnosis, so after any break it is enough to start again. */
function follow(id: string, onChange: (changes: State) => void): () => void {
  let stream: EventSource | undefined;
  let timer: number | undefined;
  let stopped = false;
  const update = (changes: State) => stopped || onChange(changes);

  function hangUp() {
    stream?.close();
    clearTimeout(timer);
    timer = undefined;
  }

  function startAgain(delay: number) {
    hangUp();
    if (!stopped) timer = setTimeout(start, delay);
  }

  async function start() {
    try {
      const [record, diagnosis] = await Promise.all([source.record(id), source.diagnosis(id)]);
      update({ record, diagnosis, error: undefined });
      if (report || stopped) return;
      if (diagnosis.final && record.status === "finalized") poll(({ status }) => status !== "finalized");
      else listen(record);
    } catch (error) {
      update({ error: error as Error });
      if (error instanceof Unreachable) startAgain(RETRY_MS);
    }
  }

  function listen(record: RunRecord) {
    const opened = (stream = server.stream(id));
    opened.addEventListener("diagnosis", ({ data }) => update({ diagnosis: JSON.parse(data) }));
    opened.addEventListener("end", ({ data }) => {
      const { status } = JSON.parse(data);
      if (status !== "live") update({ record: { ...record, status, control: "unavailable" } });
      startAgain(status === "finalized" ? 0 : RETRY_MS);
    });
    opened.onerror = () => startAgain(RETRY_MS);
    poll(() => false);
  }

  /** No stream says when another process stops, resumes, leaves or reopens the run. */
  function poll(isReopened: (record: RunRecord) => boolean) {
    const mine = (timer = setTimeout(async () => {
      const record = document.hidden ? null : await server.record(id).catch(() => null);
      if (timer !== mine) return;
      if (record) update({ record });
      if (record && isReopened(record)) startAgain(0);
      else poll(isReopened);
    }, RECORD_POLL_MS));
  }

  void start();
  return () => {
    stopped = true;
    hangUp();
  };
}
