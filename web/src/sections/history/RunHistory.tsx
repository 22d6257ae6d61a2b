import { server } from "../../api/server";
import { amend, useRoute } from "../../state/route";
import { useLoaded, useRepeated } from "../../state/useLoaded";
import { counted, number } from "../../text/format";
import { READINESS, STATUS } from "../../text/labels";
import { Empty, Loading } from "../../ui/Empty";
import { Choice, ClearFilters, SearchBox } from "../../ui/Filters";
import { Notice } from "../../ui/Notice";
import { Patterns } from "./Patterns";
import { RunTable } from "./RunTable";

const PAGE = 50;
const REFRESH_SECONDS = 2;

export function RunHistory() {
  const { q, status, readiness, sort, order, page } = useRoute();
  const offset = Math.max(0, (parseInt(page ?? "") || 1) - 1) * PAGE;
  const query = { q, status, readiness, sort, order, offset, limit: PAGE };
  const { data, error, reload } = useLoaded(() => server.history(query), query);
  useRepeated(reload, REFRESH_SECONDS);
  return (
    <>
      <header class="page-head">
        <div>
          <h1>Run History</h1>
          <p class="note">
            {data && `${counted(data.total, "run")}${data.live ? `, ${data.live} live` : ""}`}
          </p>
        </div>
      </header>
      {!data && !error && <Loading />}
      {data?.total === 0 && (
        <Empty
          icon="history"
          title="No runs yet"
          text="Start one with `critiqor monitor openclaw`, or try `critiqor demo`. It will appear here."
        />
      )}
      {(data ? data.total > 0 : error) && (
        <>
          {data && <Patterns version={`${data.total}/${data.live}`} />}
          <div class="toolbar">
            <SearchBox label="Search runs" />
            <Choice
              name="readiness"
              label="Readiness"
              none="Any readiness"
              options={Object.entries(READINESS).map(([value, { label }]) => [value, label])}
            />
            <Choice name="status" label="Status" none="Any status" options={Object.entries(STATUS)} />
            <ClearFilters names={["q", "readiness", "status", "sort", "order"]} />
          </div>
          {error && <Notice tone="bad" text={error.message} />}
          {data?.runs.length ? (
            <RunTable runs={data.runs} />
          ) : (
            data && <Empty icon="search" title="No run matches" text="Try fewer words, or clear a filter." />
          )}
          {data && (data.matching > PAGE || offset > 0) && <Pager offset={offset} total={data.matching} />}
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
