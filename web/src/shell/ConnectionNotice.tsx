import { server, Unreachable } from "../api/server";
import { useLoaded, useRepeated } from "../state/useLoaded";
import type { Run } from "../state/useRun";
import { Notice } from "../ui/Notice";

const PULSE_SECONDS = 2;

/** It asks for itself, since a page at rest asks nothing. It floats, so that nothing moves when it comes. */
export function ConnectionNotice({ run }: { run?: Run }) {
  const { error, reload } = useLoaded(server.session);
  useRepeated(reload, PULSE_SECONDS);
  if (!error) return null;
  const text =
    run?.record.status === "open"
      ? `Recording has ended and the server has stopped. Next: \`critiqor finalize ${run.id}\``
      : "Connection lost: the server has stopped, or cannot be reached. What you see may be out of date. " +
        `\`critiqor dashboard${run ? ` ${run.id}` : ""}\` opens it again.`;
  return (
    <div class="floating">
      <Notice tone="warn" text={error instanceof Unreachable ? text : error.message} />
    </div>
  );
}
