import { useEffect, useState } from "preact/hooks";
import { server, Unreachable } from "../api/server";
import { report, source } from "../api/source";
import type { Diagnosis, RunRecord } from "../api/types";

const RETRY_MS = 1000;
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
  disconnected?: boolean;
}

/** Loads a run and, until it is finalized, keeps it current. */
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
  }

  function startAgain(delay: number) {
    hangUp();
    if (!stopped) timer = setTimeout(start, delay);
  }

  async function start() {
    try {
      const [record, diagnosis] = await Promise.all([source.record(id), source.diagnosis(id)]);
      update({
        record,
        diagnosis,
        error: undefined,
        disconnected: false,
      });
      const finished = diagnosis.final && record.status === "finalized";
      if (!finished && !report) listen(record);
    } catch (error) {
      update({ error: error as Error, disconnected: error instanceof Unreachable });
      if (error instanceof Unreachable) startAgain(RETRY_MS);
    }
  }

  function listen(record: RunRecord) {
    if (stopped) return;
    const opened = (stream = server.stream(id));
    opened.addEventListener("diagnosis", ({ data }) => update({ diagnosis: JSON.parse(data) }));
    opened.addEventListener("end", ({ data }) => {
      const { status } = JSON.parse(data);
      if (status !== "live") update({ record: { ...record, status, control: "unavailable" } });
      startAgain(status === "finalized" ? 0 : RETRY_MS);
    });
    opened.onerror = () => {
      update({ disconnected: true });
      startAgain(RETRY_MS);
    };
    // The stream says nothing when another process stops, resumes or leaves the run.
    const poll = async () => {
      await server.record(id).then(
        (record) => update({ record }),
        () => {},
      );
      if (opened.readyState !== EventSource.CLOSED) timer = setTimeout(poll, RECORD_POLL_MS);
    };
    timer = setTimeout(poll, RECORD_POLL_MS);
  }

  void start();
  return () => {
    stopped = true;
    hangUp();
  };
}
