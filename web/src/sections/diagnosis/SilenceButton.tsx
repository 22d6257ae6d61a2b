import type { TargetedSubmitEvent } from "preact";
import { useRef, useState } from "preact/hooks";
import { server } from "../../api/server";
import type { ReportedFinding, SilenceField } from "../../api/types";
import { useAction } from "../../state/useAction";
import type { Run } from "../../state/useRun";
import { counted, printable } from "../../text/format";
import { faults } from "../../text/labels";
import { Notice } from "../../ui/Notice";

const FIELDS: [SilenceField, string][] = [
  ["detector", "from the detector"],
  ["tool", "about the tool"],
  ["agent", "about the agent"],
];

interface Props {
  run: Run;
  finding: ReportedFinding;
}

export function SilenceButton({ run, finding }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const { busy, error, perform } = useAction();
  const [by, setBy] = useState<SilenceField[]>(finding.tool ? ["detector", "tool"] : ["detector"]);
  const toggle = (field: SilenceField) =>
    setBy(by.includes(field) ? by.filter((other) => other !== field) : [...by, field]);
  const others = faults(run.diagnosis.findings).filter(
    (other) =>
      other !== finding && by.every((field) => other[field]?.toLowerCase() === finding[field]?.toLowerCase()),
  );

  function submit(event: TargetedSubmitEvent<HTMLFormElement>) {
    event.preventDefault();
    const reason = String(new FormData(event.currentTarget).get("reason")).trim() || undefined;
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
          <p class="note">Silenced findings stay on record, cost no points and trigger nothing.</p>
          <fieldset>
            <legend>Silence the findings that match every ticked box</legend>
            {FIELDS.filter(([field]) => finding[field]).map(([field, label]) => (
              <label key={field} class="option">
                <input type="checkbox" checked={by.includes(field)} onChange={() => toggle(field)} />
                <span>
                  {label} <code>{printable(finding[field] ?? "")}</code>
                </span>
              </label>
            ))}
          </fieldset>
          {by.length > 0 && (
            <p class="note" aria-live="polite">
              The rule covers this finding
              {others.length > 0 && ` and ${counted(others.length, "other")} in this run`}, and every future
              run of {by.includes("agent") ? "that agent" : "any agent"}, in any project, that uses{" "}
              <code>{printable(run.record.settings_file ?? "")}</code>. Other finished runs stay as they are.
              To take it back, press Undo or delete it from that file.
            </p>
          )}
          {!run.diagnosis.outcome && (
            <Notice text="An earlier version diagnosed this run. Diagnosing it again may change its other findings." />
          )}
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

export function UndoButton({ run, finding }: Props) {
  const { busy, error, perform } = useAction();
  return (
    <>
      <button
        class="button small"
        title={printable(`Counts the finding again, and deletes its rule from ${run.record.settings_file}`)}
        disabled={busy}
        onClick={() => perform(() => server.undoSilence(run.id, finding.id).then(run.reload))}
      >
        Undo
      </button>
      {error && <Notice tone="bad" text={error} />}
    </>
  );
}
