import { h } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { Unreachable } from "../api/server";
import { report } from "../api/source";
import { RouteContext, useAddress } from "../state/route";
import { ThemeContext, useThemeChoice } from "../state/theme";
import { usePlace } from "../state/usePlace";
import { useRun } from "../state/useRun";
import { faults } from "../text/labels";
import { Empty, Loading } from "../ui/Empty";
import { Link } from "../ui/Link";
import { ConnectionNotice } from "./ConnectionNotice";
import { RunPage } from "./RunPage";
import { Sidebar } from "./Sidebar";
import { FLEET_VIEWS, isRunView, RUN_VIEWS, viewOf } from "./views";

export function App() {
  const route = useAddress();
  const [theme, chooseTheme] = useThemeChoice();
  const runId = report?.record.run_id ?? route.run_id;
  const view = viewOf(route);
  const { run, error } = useRun(runId);
  const count = run ? faults(run.diagnosis.findings).length : 0;
  const main = useRef<HTMLElement>(null);

  useEffect(() => {
    const place = isRunView(view)
      ? `${count ? `(${count}) ` : ""}${runId} · ${RUN_VIEWS[view].label}`
      : FLEET_VIEWS[view].label;
    document.title = `${place} · Critiqor`;
  }, [runId, view, count]);

  usePlace(
    `${runId} ${view} ${route.page}`,
    () => document.documentElement,
    () => main.current!,
  );

  return (
    <RouteContext.Provider value={route}>
      <ThemeContext.Provider value={theme}>
        <button class="button skip" onClick={() => main.current?.focus()}>
          Skip to content
        </button>
        <Sidebar runId={runId} view={view} findings={count} onTheme={chooseTheme} />
        <main ref={main} tabIndex={-1} class={`view-${view}`}>
          {!isRunView(view) ? (
            h(FLEET_VIEWS[view].Page, {})
          ) : run ? (
            <RunPage
              key={run.id}
              run={run}
              view={view}
              problem={error instanceof Unreachable ? undefined : error?.message}
            />
          ) : error ? (
            <Empty icon="error" tone="warn" title="This run cannot be shown" text={error.message}>
              <Link class="button" to={{ run_id: undefined, view: "history" }}>
                See all runs
              </Link>
            </Empty>
          ) : (
            <Loading />
          )}
          {!report && <ConnectionNotice run={run} />}
        </main>
      </ThemeContext.Provider>
    </RouteContext.Provider>
  );
}
