import { diffLines, diffWordsWithSpace } from "diff";
import { useMemo } from "preact/hooks";
import { source } from "../../api/source";
import type { RowDetail } from "../../api/types";
import { useRoute } from "../../state/route";
import { useLoaded } from "../../state/useLoaded";
import { printable } from "../../text/format";
import { Badge } from "../../ui/Badge";
import { Link } from "../../ui/Link";
import { Notice } from "../../ui/Notice";
import { blocksOf } from "./content";

const PATIENCE = { timeout: 200 };

export function Difference({
  runId,
  detail,
  against,
}: {
  runId: string;
  detail: RowDetail;
  against: string;
}) {
  const route = useRoute();
  const { data: base, error } = useLoaded(() => source.row(runId, against), [against]);
  const [before, after] = [base, detail].map(
    (side) => new Map(side?.events.flatMap(blocksOf).map(({ title, text }) => [title, text])),
  );
  const titles = base ? [...new Set([...before!.keys(), ...after!.keys()])] : [];
  return (
    <>
      <p class="note">
        From <del>{against}</del> to <ins>{detail.row.id}</ins>. Pick any other row to diff it with {against}.
      </p>
      {error && <Notice tone="warn" text={error.message} />}
      {titles.map((title) => (
        <BlockDifference
          key={title}
          title={title}
          before={before!.get(title) ?? ""}
          after={after!.get(title) ?? ""}
        />
      ))}
      <div class="actions">
        <Link class="button small" to={{ ...route, against: undefined }}>
          Close the diff
        </Link>
      </div>
    </>
  );
}

function BlockDifference({ title, before, after }: { title: string; before: string; after: string }) {
  const changes = useMemo(() => changesBetween(printable(before), printable(after)), [before, after]);
  return (
    <div class="block">
      <h3 class="eyebrow">
        {title}{" "}
        <Badge tone={before === after ? "neutral" : "accent"}>
          {before === after ? "Identical" : "Changed"}
        </Badge>
      </h3>
      <pre>
        {changes.map(({ value, added, removed }) =>
          added ? <ins>{value}</ins> : removed ? <del>{value}</del> : value,
        )}
      </pre>
    </div>
  );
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
