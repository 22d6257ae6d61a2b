import { diffLines, diffWordsWithSpace } from "diff";
import { useMemo } from "preact/hooks";
import { source } from "../../api/source";
import type { Block, RowDetail } from "../../api/types";
import { useRoute } from "../../state/route";
import { useLoaded } from "../../state/useLoaded";
import { printable } from "../../text/format";
import { Badge } from "../../ui/Badge";
import { Link } from "../../ui/Link";
import { Notice } from "../../ui/Notice";

const PATIENCE = { timeout: 200 };

type Compared = Pick<Block, "title" | "text"> & Partial<Block>;

interface Props {
  runId: string;
  detail: RowDetail;
  against: string;
}

export function Difference({ runId, detail, against }: Props) {
  const route = useRoute();
  const { data: base, error } = useLoaded(() => source.row(runId, against), against);
  const isAlone = detail.row.events.includes(against);
  const [before, after] = [base, detail].map((side) => new Map(side && partsOf(side).map(byTitle)));
  const titles = base && !isAlone ? [...new Set([...before!.keys(), ...after!.keys()])] : [];
  return (
    <>
      <p class="note">
        {!isAlone && (
          <>
            From <del>{against}</del> to <ins>{detail.row.id}</ins>.{" "}
          </>
        )}
        Pick any other row to diff it with {against}.
      </p>
      {error && <Notice tone="warn" text={error.message} />}
      {titles.map((title) => (
        <PartDifference key={title} title={title} before={before!.get(title)} after={after!.get(title)} />
      ))}
      <div class="actions">
        <Link class="button small" to={{ ...route, against: undefined }}>
          Close the diff
        </Link>
      </div>
    </>
  );
}

const byTitle = (part: Compared) => [part.title, part] as const;

function partsOf({ row, blocks, facts }: RowDetail): Compared[] {
  const lines = Object.entries(facts)
    .filter(([name]) => name !== "Place in the log")
    .map(([name, value]) => `${name}: ${value}`);
  const heading = `${row.label}${row.failed ? " (failed)" : ""}`;
  return [
    ...blocks,
    { title: row.kind === "tool" ? "Tool and status" : "Particulars", text: [heading, ...lines].join("\n") },
  ];
}

function PartDifference({ title, before, after }: { title: string; before?: Compared; after?: Compared }) {
  const texts = [printable(before?.text ?? ""), printable(after?.text ?? "")] as const;
  const changes = useMemo(() => changesBetween(...texts), texts);
  const { label, differs } = likeness(before, after);
  return (
    <div class="block">
      <h3 class="eyebrow">
        {title} <Badge tone={differs ? "accent" : "neutral"}>{label}</Badge>
      </h3>
      <pre>
        {changes.map(({ value, added, removed }) =>
          added ? <ins>{value}</ins> : removed ? <del>{value}</del> : value,
        )}
      </pre>
    </div>
  );
}

function likeness(before?: Compared, after?: Compared): { label: string; differs: boolean } {
  if (!before || !after || before.text !== after.text) return { label: "Changed", differs: true };
  if (before.fingerprint !== after.fingerprint) {
    const cut = before.size || after.size;
    return {
      label: cut ? "Changed in the part cut at recording" : "Changed in type or layout",
      differs: true,
    };
  }
  return {
    label: before.partial || after.partial ? "Alike as far as recorded" : "Identical",
    differs: false,
  };
}

/** By word; by line if that takes too long; and failing that, one text after the other. */
function changesBetween(
  before: string,
  after: string,
): { value: string; added?: boolean; removed?: boolean }[] {
  return (
    diffWordsWithSpace(before, after, PATIENCE) ??
    diffLines(before, after, PATIENCE) ?? [
      { value: before, removed: true },
      { value: after, added: true },
    ]
  );
}
