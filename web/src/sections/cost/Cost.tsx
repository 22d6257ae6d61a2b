import type { Run } from "../../state/useRun";
import { compact, dollars } from "../../text/format";
import { findingTitle, sessionNames } from "../../text/labels";
import { Bars } from "../../ui/Bars";
import { Card } from "../../ui/Card";
import { Empty } from "../../ui/Empty";
import { Link } from "../../ui/Link";
import { Notice } from "../../ui/Notice";
import { CostStats } from "./CostStats";
import { Spending } from "./Spending";
import { Split } from "./Split";

const NO_COUNTS = "The evidence holds no token counts, which does not mean that the run was free.";

export function Cost({ run: { diagnosis, record } }: { run: Run }) {
  const { cost_analysis: cost, findings, metrics } = diagnosis;
  const wasteful = findings.filter(({ impact }) => impact.tokens);
  const names = sessionNames(metrics.sessions);
  const unpriced = cost.unpriced_models.map((model) => `\`${model}\``).join(", ");
  if (!cost.tokens && !metrics.tool_calls && !cost.context.length) {
    return <Empty icon="cost" title="The cost is unknown" text={NO_COUNTS} />;
  }
  return (
    <>
      <CostStats cost={cost} />
      {!cost.tokens && <Notice text={NO_COUNTS} />}
      {unpriced && (
        <Notice
          text={`No price is known for ${unpriced}. Give one under \`[prices]\` in \`${record.settings_file ?? "critiqor.toml"}\`, and reload${record.status === "live" ? " once the run has ended" : ""}.`}
        />
      )}
      {cost.timeline.length > 1 && <Spending diagnosis={diagnosis} />}
      <div class="masonry">
        {wasteful.length > 0 && (
          <Card title="Waste for each finding" note="As a share of all tokens.">
            <Bars
              whole={cost.tokens?.total}
              bars={wasteful.map((finding) => ({
                label: <Link to={{ view: "diagnosis", finding: finding.id }}>{findingTitle(finding)}</Link>,
                amount: finding.impact.tokens,
                note:
                  finding.impact.dollars !== null &&
                  dollars(finding.impact.dollars, finding.impact.lower_bound),
                value: `${compact(finding.impact.tokens)} tokens`,
              }))}
            />
          </Card>
        )}
        <Split
          title="What fills the context"
          note="Tokens, estimated from the length of the text."
          shares={cost.context}
        />
        <Split
          title="By tool"
          note="A model call counts towards the tools whose results it read."
          shares={cost.by_tool}
        />
        <Split title="By model" shares={cost.by_model} />
        <Split title="By trigger" shares={cost.by_trigger} />
        <Split
          title="By agent"
          shares={cost.by_session.map((share) => ({ ...share, name: names.get(share.name) ?? share.name }))}
        />
      </div>
      {cost.known_cost !== null && (
        <p class="note">Dollars are list prices, which a subscription does not pay.</p>
      )}
    </>
  );
}
