import { server } from "../../api/server";
import type { Visibility } from "../../api/types";
import { useLoaded } from "../../state/useLoaded";
import type { Run } from "../../state/useRun";
import { printable } from "../../text/format";
import { Notice } from "../../ui/Notice";

/** Where the run already is, and what publishing it with the `chosen` visibility would send. */
export function Publication({ run, chosen }: { run: Run; chosen: Visibility }) {
  const { status, published, visibility } = run.record;
  const finalized = status === "finalized";
  const { data, error } = useLoaded(async () => finalized && server.payload(run.id), [finalized, visibility]);
  return (
    <>
      {Object.entries(published).map(([url, there]) => {
        const command = `critiqor publish ${run.id} --to ${url}`;
        const withdraw =
          there === "private" ? "" : ` To withdraw it from others: \`${command} --visibility private\``;
        return there === chosen ? (
          <Notice text={`This run is published at ${url} as ${there}.${withdraw}`} />
        ) : (
          <Notice
            tone="warn"
            text={`This run is still ${there} at ${url}: your choice has not been sent. ${chosen === "private" ? "To withdraw it from others" : "To send it"}: \`${command}\``}
          />
        );
      })}
      <div class="block">
        <h3 class="eyebrow">All that would be sent</h3>
        {data && (
          <pre>
            {printable(
              Object.entries(data)
                .map(([name, value]) => `${name}: ${JSON.stringify(value)}`)
                .join("\n"),
            )}
          </pre>
        )}
        {error && <Notice tone="warn" text={error.message} />}
        {!finalized && <p class="note">Nothing yet: only a finalized run can be published.</p>}
      </div>
    </>
  );
}
