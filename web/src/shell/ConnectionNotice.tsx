import { Notice } from "../ui/Notice";

/** It floats, so that nothing moves when it comes and goes. */
export function ConnectionNotice({ runId, ended }: { runId?: string; ended?: boolean }) {
  return (
    <div class="floating">
      {ended ? (
        <Notice
          text={`Recording has ended and the server has stopped. Next: \`critiqor finalize ${runId}\``}
        />
      ) : (
        <Notice tone="warn" text="Connection lost. What you see may be out of date. Reconnecting…" />
      )}
    </div>
  );
}
