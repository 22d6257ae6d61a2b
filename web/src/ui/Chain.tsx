import type { Link } from "../api/types";
import { EventLink } from "./Link";
import { Prose } from "./Prose";

/** A causal chain in plain sentences, earliest first. */
export function Chain({ links }: { links: Link[] }) {
  return (
    <ol class="chain">
      {links.map(({ event, text }) => (
        <li key={event}>
          <p>
            <Prose text={text} /> <EventLink event={event} />
          </p>
        </li>
      ))}
    </ol>
  );
}
