import type { RefObject } from "preact";
import { useEffect, useState } from "preact/hooks";
import { source } from "../../api/source";
import { amend, useRoute } from "../../state/route";
import { useLoaded } from "../../state/useLoaded";
import { usePlace } from "../../state/usePlace";
import type { Run } from "../../state/useRun";
import { useVirtualRows } from "./useVirtualRows";

const PAGE = 100;

/** The rows that the address asks for, loaded as they are scrolled to. */
export function useRows(run: Run, scroller: RefObject<HTMLElement | null>) {
  const { q, kind, session, finding, failed, event, progress, unfold } = useRoute();
  const filter = { q, kind, session, finding, failed };
  const query = { ...filter, progress, unfold };
  const open = unfold?.split(",") ?? [];
  const [offset, setOffset] = useState(0);
  const { data, error, reload } = useLoaded(
    () => source.rows(run.id, { ...query, offset, limit: 3 * PAGE }),
    query,
    [offset, run.diagnosis],
  );
  const list = useVirtualRows(scroller, data?.total ?? 0);
  const wantedOffset = Math.max(0, Math.floor((list.getVirtualItems()[0]?.index ?? 0) / PAGE) - 1) * PAGE;
  useEffect(() => setOffset(wantedOffset), [wantedOffset]);
  useEffect(() => void (data?.complete === false && reload()), [data]);
  const returned = usePlace(
    JSON.stringify(filter),
    () => scroller.current!,
    () => scroller.current!.firstElementChild!,
  );

  // A link to an event opens the fold that holds it, and scrolls to it.
  const [target, scrollToRow] = useState<{ index: number; total: number } | null>(null);
  useEffect(() => {
    if (!event || returned) return;
    let current = true;
    async function reveal(event: string) {
      const { fold, id, kind } = (await source.row(run.id, event)).row;
      const isHidden = fold && fold.id !== id && !open.includes(fold.id);
      const shown = {
        unfold: isHidden ? [...open, fold.id].join(",") : unfold,
        progress: kind === "progress" ? "true" : progress,
      };
      const { located, total } = await source.rows(run.id, { ...filter, ...shown, locate: id, limit: 0 });
      if (!current) return;
      amend(shown, { replace: true });
      scrollToRow(located === null ? null : { index: located, total });
    }
    reveal(event).catch(() => {}); // the detail panel says what is wrong
    return () => void (current = false);
  }, [event]);
  useEffect(() => {
    if (!target || target.total > (data?.total ?? 0)) return;
    const { startIndex = 0, endIndex = 0 } = list.range ?? {};
    if (target.index < startIndex || target.index > endIndex)
      list.scrollToIndex(target.index, { align: "center" });
    scrollToRow(null);
  }, [target, data]);

  return { data, error, list, open, filtered: Boolean(q?.trim() || kind || session || finding || failed) };
}
