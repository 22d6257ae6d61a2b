import { useLayoutEffect } from "preact/hooks";
import { server } from "../../api/server";
import { amend, useRoute } from "../../state/route";
import { useLoaded, useRepeated } from "../../state/useLoaded";
import { counted, number } from "../../text/format";
import { Empty, Loading } from "../../ui/Empty";
import { Notice } from "../../ui/Notice";
import { HISTORY_PARAMETERS, HistoryFilters } from "./HistoryFilters";
import { NoRuns } from "./NoRuns";
import { Patterns } from "./Patterns";
import { RunTable } from "./RunTable";

const PAGE = 50;
const REFRESH_SECONDS = 2;

export function RunHistory() {
  const route = useRoute();
  const offset = Math.max(0, (parseInt(route.page ?? "") || 1) - 1) * PAGE;
  const query = {
    ...Object.fromEntries(HISTORY_PARAMETERS.map((name) => [name, route[name]])),
    offset,
    limit: PAGE,
  };
  const { data, error, reload } = useLoaded(() => server.history(query), query);
  useRepeated(reload, REFRESH_SECONDS);
  // Or clearing the last filter of an address with no view would lead to the home page.
  useLayoutEffect(
    () => void (route.view !== "history" && amend({ view: "history" }, { replace: true })),
    [route.view],
  );
  return (
    <>
      <header class="page-head">
        <div>
          <h1>Run History</h1>
          <p class="note" role="status">
            {data && data.matching < data.total && `${number(data.matching)} of `}
            {data && `${counted(data.total, "run")}${data.live ? `, ${data.live} live` : ""}`}
          </p>
        </div>
      </header>
      {data?.total === 0 ? <NoRuns /> : <HistoryFilters counts={data?.counts} />}
      {error ? <Notice tone="bad" text={error.message} /> : !data && <Loading />}
      {data && data.total > 0 && (
        <>
          {data.runs.length ? (
            <RunTable runs={data.runs} />
          ) : (
            <Empty icon="search" title="No run matches" text="Try fewer words, or clear a filter." />
          )}
          {(data.matching > PAGE || offset > 0) && <Pager offset={offset} total={data.matching} />}
          <Patterns version={`${data.total}/${data.live}`} />
        </>
      )}
    </>
  );
}

function Pager({ offset, total }: { offset: number; total: number }) {
  const [page, pages] = [offset / PAGE + 1, Math.max(1, Math.ceil(total / PAGE))];
  const turnTo = (target: number) => () => amend({ page: String(Math.min(target, pages)) });
  return (
    <nav class="pager" aria-label="Pages">
      <span class="note">
        Page {number(page)} of {number(pages)}
      </span>
      <button class="button" disabled={page <= 1} onClick={turnTo(page - 1)}>
        Previous
      </button>
      <button class="button" disabled={page >= pages} onClick={turnTo(page + 1)}>
        Next
      </button>
    </nav>
  );
}
