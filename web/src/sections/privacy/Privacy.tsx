import { report } from "../../api/source";
import type { Run } from "../../state/useRun";
import { bytes, number, printable, words } from "../../text/format";
import { Card } from "../../ui/Card";
import { CopyButton } from "../../ui/CopyButton";
import { Stats } from "../../ui/Stats";
import { VisibilityControl } from "./VisibilityControl";

const CAPTURED: Record<string, string> = {
  message: "Messages",
  tool_call: "Tool calls, with their arguments",
  tool_output: "Tool results",
  token_usage: "Token counts of model calls",
  memory_event: "Memory reads and writes",
  skill_event: "Skills offered and read",
  context_event: "Prompt sizes and compactions",
  error_event: "Errors",
  retry_event: "Retries",
  state_transition: "Lifecycle events",
};

export function Privacy({ run }: { run: Run }) {
  const { metrics, source } = run.diagnosis;
  const { path, files } = run.record;
  const captured = Object.entries(metrics.events_by_type);
  return (
    <>
      <Stats
        stats={[
          { label: "Events captured", value: number(metrics.events) },
          {
            label: "Secrets masked",
            value: number(metrics.masked_secrets),
            note: "before they were written",
          },
          { label: "Payloads cut", value: number(metrics.cut_payloads), note: "size and hash are kept" },
          { label: "Unreadable lines", value: number(metrics.unreadable_lines) },
        ]}
      />
      {!report && <VisibilityControl run={run} />}
      <div class="columns">
        <Card
          title="What was captured"
          note="Critiqor does not read the agent's thoughts, scan your files or watch other processes."
        >
          <Tally entries={captured.map(([type, count]) => [CAPTURED[type] ?? words(type), number(count)])} />
          {!captured.length && <p>Nothing.</p>}
        </Card>
        {path && (
          <Card
            title="Where it is"
            note="On this machine. Delete the folder to delete the run."
            action={<CopyButton text={path} label="Copy path" />}
          >
            <pre>{printable(path)}</pre>
            <Tally entries={files.map((file) => [printable(file.name), bytes(file.bytes)])} />
            {source.path && (
              <p class="note">
                Source: <code>{printable(source.path)}</code>
              </p>
            )}
          </Card>
        )}
      </div>
    </>
  );
}

function Tally({ entries }: { entries: [name: string, amount: string][] }) {
  return (
    <dl class="tally">
      {entries.map(([name, amount]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{amount}</dd>
        </div>
      ))}
    </dl>
  );
}
