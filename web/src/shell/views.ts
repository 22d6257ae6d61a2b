import type { FunctionComponent } from "preact";
import { report } from "../api/source";
import { Benchmarks } from "../sections/benchmarks/Benchmarks";
import { Cost } from "../sections/cost/Cost";
import { Findings } from "../sections/diagnosis/Findings";
import { Evidence } from "../sections/evidence/Evidence";
import { Overview } from "../sections/overview/Overview";
import { Privacy } from "../sections/privacy/Privacy";
import { Why } from "../sections/why/Why";
import type { Route, View } from "../state/route";
import type { Run } from "../state/useRun";

export type RunView = Exclude<View, "history">;

export const RUN_VIEWS: Record<RunView, { label: string; Section: FunctionComponent<{ run: Run }> }> = {
  overview: { label: "Overview", Section: Overview },
  diagnosis: { label: "Diagnosis", Section: Findings },
  why: { label: "Why It Happened", Section: Why },
  cost: { label: "Cost", Section: Cost },
  evidence: { label: "Evidence", Section: Evidence },
  benchmarks: { label: "Benchmarks", Section: Benchmarks },
  privacy: { label: "Trust & Privacy", Section: Privacy },
};

export function viewOf({ run_id, view, event, finding }: Route): View {
  if (!report && (!run_id || view === "history")) return "history";
  if (view && view !== "history" && Object.hasOwn(RUN_VIEWS, view)) return view;
  return event ? "evidence" : finding ? "diagnosis" : "overview";
}
