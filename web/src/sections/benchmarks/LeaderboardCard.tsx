import type { Leaderboard } from "../../api/types";
import { useRoute } from "../../state/route";
import { number, printable, words } from "../../text/format";
import { Badge } from "../../ui/Badge";
import { Card } from "../../ui/Card";
import { Link } from "../../ui/Link";

export function LeaderboardCard({
  leaderboard: { category, population, total, entries },
}: {
  leaderboard: Leaderboard;
}) {
  const route = useRoute();
  const shown = entries.length < total ? ` The first ${entries.length} of ${number(total)} agents.` : "";
  return (
    <Card title={`Leaderboard: ${printable(category)}`} note={printable(population) + shown}>
      {entries.length ? (
        <table>
          <thead>
            <tr>
              <th>Rank</th>
              <th class="wide">Agent</th>
              <th class="numeric">Score</th>
              <th class="numeric">Trust</th>
              <th class="numeric optional">Runs</th>
              <th class="optional">Trend</th>
            </tr>
          </thead>
          <tbody>
            {entries.map((entry) => (
              <tr key={entry.rank}>
                <td>{entry.rank}</td>
                <td class="wide">
                  <Link to={{ ...route, agent: entry.agent_id, owner: entry.tenant_id }}>
                    {printable(entry.agent_name)}
                  </Link>{" "}
                  <span class="note">{printable(entry.tenant_id)}</span>{" "}
                  {entry.provisional && <Badge>Few runs</Badge>}
                </td>
                <td class="numeric">{entry.ranking_score.toFixed(1)}</td>
                <td class="numeric">{entry.trust_score.toFixed(1)}</td>
                <td class="numeric optional">{number(entry.run_count)}</td>
                <td class="optional">{entry.trend ? words(entry.trend) : "–"}</td>
              </tr>
            ))}
          </tbody>
        </table>
      ) : (
        <p>
          No agent is ranked yet. <code>critiqor publish</code> adds a run.
        </p>
      )}
    </Card>
  );
}
