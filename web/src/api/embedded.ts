import { printable } from "../text/format";
import type { RunSource } from "./source";
import type { Asked, Report, RowDetail, RowQuery } from "./types";

/** Answers from the data inside an exported file. */
export function embedded(report: Report): RunSource {
  return {
    record: async () => report.record,
    diagnosis: async () => report.diagnosis,
    timeline: async () => report.timeline,
    async row(_, event) {
      const found = report.rows.find(({ row }) => row.events.includes(event));
      if (!found) throw new Error(`This report does not hold event ${event}.`);
      return found;
    },
    async rows(_, query) {
      const rows = report.rows.filter(filterFor(query, report)).map(({ row }) => row);
      const { offset = 0, limit = 100, locate = "" } = query;
      const located = rows.findIndex((row) => row.events.includes(locate));
      return {
        rows: rows.slice(offset, offset + limit),
        offset,
        total: rows.length,
        complete: true,
        located: located < 0 ? null : located,
      };
    },
  };
}

function filterFor(query: Asked<RowQuery>, report: Report): (detail: RowDetail) => boolean {
  const { kind, session, finding, failed } = query;
  const text = asSearched(query.q ?? "");
  if (!(text || kind || session || finding || failed)) {
    const open = query.unfold?.split(",") ?? [];
    return ({ row }) =>
      (Boolean(query.progress) || row.kind !== "progress") &&
      (!row.fold || row.fold.id === row.id || open.includes(row.fold.id));
  }
  const cited = report.diagnosis.findings.find(({ id }) => id === finding)?.evidence ?? [];
  return ({ row, blocks }) =>
    (!kind || row.kind === kind) &&
    (!session || row.session === session) &&
    (!failed || row.failed) &&
    (!finding ||
      row.events.some((event) => cited.includes(event)) ||
      (row.kind === "tool" && row.fold?.finding === finding)) &&
    (!text ||
      [`${row.label} ${row.text} → ${row.result ?? ""}`, ...blocks.map((block) => block.text)].some((shown) =>
        asSearched(shown).includes(text),
      ));
}

const asSearched = (text: string) =>
  printable(text.replace(/\\u([0-9a-f]{4})/gi, (_, digits) => String.fromCharCode(parseInt(digits, 16))))
    .trim()
    .replace(/\s+/g, " ")
    .toLowerCase();
