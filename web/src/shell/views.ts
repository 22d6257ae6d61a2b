import type { FunctionComponent } from "preact";
import { report } from "../api/source";
import { Benchmarks } from "../sections/benchmarks/Benchmarks";
import { Cost } from "../sections/cost/Cost";
import { Findings } from "../sections/diagnosis/Findings";
import { Digest } from "../sections/digest/Digest";
import { Evidence } from "../sections/evidence/Evidence";
import { RunHistory } from "../sections/history/RunHistory";
import { Overview } from "../sections/overview/Overview";
import { Privacy } from "../sections/privacy/Privacy";
import { Why } from "../sections/why/Why";
import type { Route, View } from "../state/route";
import type { Run } from "../state/useRun";

export type RunView = Exclude<View, keyof typeof FLEET_VIEWS>;

/** The views of all the runs together. */
export const FLEET_VIEWS = {
  digest: { label: "Digest", Page: Digest },
  history: { label: "Run History", Page: RunHistory },
};

export const isRunView = (view: string): view is RunView => Object.hasOwn(RUN_VIEWS, view);

export const RUN_VIEWS: Record<RunView, { label: string; Section: FunctionComponent<{ run: Run }> }> = {
  overview: { label: "Overview", Section: Overview },
  diagnosis: { label: "Diagnosis", Section: Findings },
  why: { label: "Why It Happened", Section: Why },
  cost: { label: "Cost", Section: Cost },
  evidence: { label: "Evidence", Section: Evidence },
  benchmarks: { label: "Benchmarks", Section: Benchmarks },
  privacy: { label: "Trust & Privacy", Section: Privacy },
};

export function viewOf(route: Route): View {
  const { run_id, view, event, finding } = route;
  if (!report && (view === "history" || view === "digest")) return view;
  // Run History was once the home page, and its addresses from then name no view.
  const { q, status, readiness, sort, order, page } = route;
  if (!report && !run_id) return q || status || readiness || sort || order || page ? "history" : "digest";
  if (view && isRunView(view)) return view;
  return event ? "evidence" : finding ? "diagnosis" : "overview";
}
