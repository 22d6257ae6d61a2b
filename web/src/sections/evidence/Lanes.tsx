import { source } from "../../api/source";
import type { Slot } from "../../api/types";
import { useRoute } from "../../state/route";
import { useLoaded } from "../../state/useLoaded";
import type { Run } from "../../state/useRun";
import { clockFor, counted, duration, printable } from "../../text/format";
import { sessionNames } from "../../text/labels";
import { Link } from "../../ui/Link";

/** The timeline. It is a short cut for the pointer: the list below holds the same rows for the keyboard. */
export function Lanes({ run, complete }: { run: Run; complete: boolean }) {
  const { metrics } = run.diagnosis;
  const { data } = useLoaded(() => source.timeline(run.id), run.id, [metrics.events, complete]);
  const { event, unfold, progress } = useRoute();
  const clock = clockFor(metrics);
  const names = sessionNames(metrics.sessions);
  const { start = null, end = null, slots = 1, lanes = [], omitted_lanes = 0 } = data ?? {};
  const span = start === null || end === null ? "In the order of events" : duration(end - start);
  const describe = ({ rows, failed }: Slot) => `${counted(rows, "row")}${failed ? `, ${failed} failed` : ""}`;
  return (
    <section class="card lanes" aria-label="Timeline">
      {lanes.map((lane) => (
        <div key={lane.session} class="lane">
          <span class="clipped" title={printable(lane.session)}>
            {names.get(lane.session) ?? printable(lane.session)}
          </span>
          <div aria-hidden="true">
            {lane.slots.map((slot) => (
              <Link
                key={slot.position}
                class={slot.failed ? "bad" : "accent"}
                style={{ left: `${(100 * slot.position) / slots}%`, width: `${70 / slots}%` }}
                tabIndex={-1}
                title={describe(slot)}
                aria-current={slot.row === event}
                to={{ view: "evidence", event: slot.row, unfold, progress }}
              />
            ))}
          </div>
        </div>
      ))}
      {!lanes.length && <div class="lane" />}
      <div class="lane note">
        <span>{omitted_lanes > 0 && `and ${omitted_lanes} more`}</span>
        <p>
          <span>{clock(start)}</span>
          <span>{data && span}</span>
          <span>{clock(end)}</span>
        </p>
      </div>
    </section>
  );
}
