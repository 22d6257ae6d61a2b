import { useEffect, useRef } from "preact/hooks";
import { server } from "../../api/server";
import { useLoaded } from "../../state/useLoaded";
import { percent, printable, words } from "../../text/format";
import { Bars } from "../../ui/Bars";
import { Card } from "../../ui/Card";
import { Notice } from "../../ui/Notice";
import { FailureBars } from "./FailureBars";

export function AgentCard({ agent, owner }: { agent: string; owner?: string }) {
  const { data, error } = useLoaded(() => server.indexAgent(agent, owner));
  const reasoning = useRef<HTMLParagraphElement>(null);
  useEffect(() => void reasoning.current?.scrollIntoView({ block: "center" }), [data]);
  if (!data) return error ? <Notice tone="warn" text={error.message} /> : null;
  const parts = Object.entries(data.score_breakdown).map(([name, { value, weight, points }]) => ({
    label: words(name),
    amount: value,
    note: `${Math.round(value)} × ${percent(weight)}`,
    value: points.toFixed(1),
  }));
  return (
    <Card title={printable(data.agent_name)} note={printable(data.trends.summary)}>
      <p ref={reasoning}>{printable(`${data.reasoning} ${data.recommendation}`)}</p>
      <h3 class="eyebrow">Ranking score</h3>
      <Bars whole={100} bars={parts} />
      {data.failures.failures.length > 0 && <h3 class="eyebrow">Failures</h3>}
      <FailureBars distribution={data.failures} />
    </Card>
  );
}
