import type * as Api from "./types";

export const RETRY_MS = 1000;

/** The server did not answer at all, as opposed to refusing. */
export class Unreachable extends Error {
  constructor() {
    super("The dashboard server does not answer. Start it again with `critiqor dashboard`.");
  }
}

async function request<T>(path: string, init?: RequestInit): Promise<T> {
  const response = await fetch(`/api/${path}`, init).catch(() => {
    throw new Unreachable();
  });
  const body = await response.json().catch(() => null);
  if (response.ok && body) return body;
  // A server that is shutting down cuts its answers short.
  if (!body && (response.ok || response.status >= 500)) throw new Unreachable();
  throw new Error(body?.error ?? `The server answered with HTTP ${response.status}.`);
}

function get<T>(path: string, query: object = {}): Promise<T> {
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  return request(given.length ? `${path}?${new URLSearchParams(given)}` : path);
}

const session = () => get<{ token: string }>("session");

// The token is asked for each time, because a restarted server has a new one.
async function post(path: string, body: object = {}): Promise<Api.RunRecord> {
  const { token } = await session();
  const headers = { "content-type": "application/json", "x-critiqor-token": token };
  return request(path, { method: "POST", headers, body: JSON.stringify(body) });
}

const run = (id: string) => `runs/${encodeURIComponent(id)}`;

export const server = {
  session,
  record: (id: string) => get<Api.RunRecord>(run(id)),
  diagnosis: (id: string) => get<Api.Diagnosis>(`${run(id)}/diagnosis`),
  payload: (id: string) => get<Record<string, unknown>>(`${run(id)}/payload`),
  rows: (id: string, query: Api.Asked<Api.RowQuery>) => get<Api.RowPage>(`${run(id)}/rows`, query),
  latestRows: (id: string) => get<Api.LatestRows>(`${run(id)}/rows/latest`),
  row: (id: string, event: string) => get<Api.RowDetail>(`${run(id)}/rows/${encodeURIComponent(event)}`),
  timeline: (id: string) => get<Api.Timeline>(`${run(id)}/timeline`),
  stream: (id: string) => new EventSource(`/api/${run(id)}/stream?events=false`),
  digest: (period: Api.Asked<Api.Period>) => get<Api.Digest>("digest", period),
  history: (query: Api.Asked<Api.HistoryQuery>) => get<Api.HistoryPage>("runs", query),
  patterns: () => get<Api.PatternList>("patterns"),
  index: () => get<Api.IndexOverview>("index"),
  indexAgent: (agent_id: string, owner?: string) => get<Api.AgentDetail>("index/agent", { agent_id, owner }),
  setVisibility: (id: string, visibility: Api.Visibility) => post(`${run(id)}/visibility`, { visibility }),
  silence: (id: string, rule: Api.SilenceRequest) => post(`${run(id)}/silence`, rule),
  undoSilence: (id: string, finding: string) => post(`${run(id)}/silence/undo`, { finding }),
  stop: (id: string) => post(`${run(id)}/stop`),
  resume: (id: string) => post(`${run(id)}/resume`),
};
