import type { Count, OutcomeState } from "../../api/types";
import type { Route } from "../../state/route";
import { number } from "../../text/format";
import { OUTCOMES } from "../../text/labels";
import { Link } from "../../ui/Link";

export function Outcomes({ outcomes, history }: { outcomes: Count[]; history: Route }) {
  const toneOf = (name: string) => OUTCOMES[name as OutcomeState].tone;
  return (
    <section class="card outcomes" aria-label="Work by outcome">
      <div class="points-bar" aria-hidden="true">
        {outcomes.map(({ name, runs }) => (
          <span key={name} class={toneOf(name)} style={{ flexGrow: runs }} />
        ))}
      </div>
      <ul>
        {outcomes.map(({ name, runs }) => (
          <li key={name}>
            <Link class={toneOf(name)} to={{ ...history, outcome: name }}>
              <strong>{number(runs)}</strong> {name}
            </Link>
          </li>
        ))}
      </ul>
    </section>
  );
}
