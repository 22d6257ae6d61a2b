import { useState } from "preact/hooks";
import { server } from "../../api/server";
import type { Visibility } from "../../api/types";
import { useAction } from "../../state/useAction";
import type { Run } from "../../state/useRun";
import { words } from "../../text/format";
import { Card } from "../../ui/Card";
import { Notice } from "../../ui/Notice";
import { Publication } from "./Publication";

export function VisibilityControl({ run }: { run: Run }) {
  const { busy, error, perform } = useAction();
  const [picked, pick] = useState<Visibility>();
  const shown = (!error && picked) || run.record.visibility;

  function choose(visibility: Visibility) {
    pick(visibility);
    void perform(() => server.setVisibility(run.id, visibility).then(run.reload));
  }

  const note = (
    <>
      Choosing sends nothing, and changes nothing that was sent before. It says who sees the run at an index
      after your next <code>critiqor publish {run.id}</code>.
    </>
  );
  const saved = (
    <span class="note" role="status">
      {picked && !busy && !error && "Saved"}
    </span>
  );
  return (
    <Card title="Visibility" note={note} action={saved}>
      <div class="visibilities" role="radiogroup" aria-label="Visibility">
        {Object.entries(run.record.visibilities).map(([name, meaning]) => (
          <label key={name} class="option">
            <input
              type="radio"
              name="visibility"
              checked={name === shown}
              onChange={() => choose(name as Visibility)}
            />
            <span>
              <strong>{words(name)}</strong>
              <span class="note">{meaning}</span>
            </span>
          </label>
        ))}
      </div>
      {error && <Notice tone="bad" text={error} />}
      <Publication run={run} chosen={shown} />
    </Card>
  );
}
