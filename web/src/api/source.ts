import { embedded } from "./embedded";
import { server } from "./server";
import type { Report } from "./types";

/** What both the server and an exported file can answer. */
export type RunSource = Pick<typeof server, "record" | "diagnosis" | "rows" | "row" | "timeline">;

/** Present only in a file made by `critiqor report`. */
export const report: Report | null = JSON.parse(document.getElementById("report")?.textContent ?? "null");

export const source: RunSource = report ? embedded(report) : server;
