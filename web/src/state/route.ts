// All that is on show is in the query string, so every view has an address and the back button works.
import { createContext } from "preact";
import { useContext, useEffect, useState } from "preact/hooks";

export type View =
  "overview" | "diagnosis" | "why" | "cost" | "evidence" | "benchmarks" | "digest" | "history" | "privacy";

export interface Route {
  run_id?: string;
  view?: View;
  finding?: string;
  event?: string;
  /** The call that `event` is diffed against. */
  against?: string;
  q?: string;
  kind?: string;
  session?: string;
  failed?: string;
  progress?: string;
  /** The ids of the open folds, joined by commas. */
  unfold?: string;
  /** The run shown beside this one. */
  compare?: string;
  agent?: string;
  owner?: string;
  project?: string;
  outcome?: string;
  fault?: string;
  needs_look?: string;
  since?: string;
  until?: string;
  status?: string;
  readiness?: string;
  sort?: string;
  order?: string;
  page?: string;
}

export const currentRoute = (): Route => Object.fromEntries(new URLSearchParams(location.search));

export function href(route: Route): string {
  return `?${new URLSearchParams(Object.entries(route).filter(([, value]) => value))}`;
}

/** An id for this step in the browser's history. It outlasts a reload. */
export function currentStep(): string {
  if (!history.state) history.replaceState(Math.random().toString(36).slice(2), "");
  return history.state;
}

export function navigate(route: Route, { replace = false } = {}): void {
  if (replace) history.replaceState(history.state, "", href(route));
  else history.pushState(null, "", href(route));
  dispatchEvent(new PopStateEvent("popstate"));
}

/** Changes some of the address and keeps the rest. */
export function amend(changes: Route, options?: { replace: boolean }): void {
  navigate({ ...currentRoute(), ...changes }, options);
}

export function useAddress(): Route {
  const [route, setRoute] = useState(currentRoute);
  useEffect(() => {
    const update = () => setRoute(currentRoute());
    addEventListener("popstate", update);
    return () => removeEventListener("popstate", update);
  }, []);
  return route;
}

export const RouteContext = createContext<Route>({});
export const useRoute = () => useContext(RouteContext);
