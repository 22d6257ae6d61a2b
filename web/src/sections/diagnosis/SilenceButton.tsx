import type { TargetedSubmitEvent } from "preact";
import { useRef } from "preact/hooks";
import { server } from "../../api/server";
import type { ReportedFinding, SilenceField } from "../../api/types";
import { useAction } from "../../state/useAction";
import type { Run } from "../../state/useRun";
import { printable } from "../../text/format";
import { Notice } from "../../ui/Notice";

const FIELDS: [SilenceField, string][] = [
  ["detector", "from the detector"],
  ["tool", "about the tool"],
  ["agent", "about the agent"],
];

export function SilenceButton({ run, finding }: { run: Run; finding: ReportedFinding }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const { busy, error, perform } = useAction();

  function submit(event: TargetedSubmitEvent<HTMLFormElement>) {
    event.preventDefault();
    const form = new FormData(event.currentTarget);
    const by = form.getAll("by") as SilenceField[];
    const reason = String(form.get("reason")).trim() || undefined;
    void perform(async () => {
      if (!by.length) throw new Error("Tick at least one box.");
      await server.silence(run.id, { finding: finding.id, by, reason });
      dialog.current?.close();
      run.reload();
    });
  }

  return (
    <>
      <button class="button quiet" onClick={() => dialog.current?.showModal()}>
        Mark as intended
      </button>
      <dialog ref={dialog} aria-label="Mark as intended">
        <form onSubmit={submit}>
          <h2>Mark as intended</h2>
          <p class="note">
            Silenced findings stay on record, cost no points and trigger nothing. The rule is added to{" "}
            <code>critiqor.toml</code>; delete it there to undo this.
          </p>
          <fieldset>
            <legend>Silence the findings that match every ticked box</legend>
            {FIELDS.filter(([field]) => finding[field]).map(([field, label]) => (
              <label key={field} class="option">
                <input type="checkbox" name="by" value={field} defaultChecked={field !== "agent"} />
                <span>
                  {label} <code>{printable(finding[field] ?? "")}</code>
                </span>
              </label>
            ))}
          </fieldset>
          <label class="field">
            Reason (optional)
            <input type="text" name="reason" maxLength={500} />
          </label>
          {error && <Notice tone="bad" text={error} />}
          <div class="actions">
            <button class="button primary" disabled={busy}>
              {busy ? "Saving…" : "Silence"}
            </button>
            <button class="button" type="button" onClick={() => dialog.current?.close()}>
              Cancel
            </button>
          </div>
        </form>
      </dialog>
    </>
  );
}
