// `npm run types` generates models.ts from the server's Python models. These only name parts of them.
import type * as Models from "./models";

export type * from "./models";

export type Kind = Models.Row["kind"];
export type Mode = Models.ReportedFinding["mode"];
export type OutcomeState = Models.Outcome["state"];
export type Readiness = Models.Diagnosis["readiness"];
export type Severity = Models.ReportedFinding["severity"];
export type SilenceField = Models.SilenceRequest["by"][number];
export type Status = Models.RunRecord["status"];
export type Visibility = Models.RunRecord["visibility"];

/** A query whose choices may come straight from the address. The server checks them. */
export type Asked<Query> = {
  [Name in keyof Query]?: Name extends "offset" | "limit" ? number : NonNullable<Query[Name]> | string;
};
