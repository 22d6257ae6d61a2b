import { server } from "../../api/server";
import { useRoute } from "../../state/route";
import { useLoaded } from "../../state/useLoaded";
import { counted } from "../../text/format";
import { Card } from "../../ui/Card";
import { Notice } from "../../ui/Notice";
import { AgentCard } from "./AgentCard";
import { FailureBars } from "./FailureBars";
import { LeaderboardCard } from "./LeaderboardCard";

/** What the team's index holds. Nothing shows unless one is configured. */
export function IndexStanding() {
  const { agent, owner } = useRoute();
  const { data, error } = useLoaded(server.index);
  if (error) return <Notice tone="warn" text={error.message} />;
  if (!data?.leaderboard || !data.failures) return null;
  const { runs, runs_with_failures } = data.failures;
  return (
    <>
      <LeaderboardCard leaderboard={data.leaderboard} />
      <div class="columns">
        {agent && <AgentCard key={`${owner}/${agent}`} agent={agent} owner={owner} />}
        {runs > 0 && (
          <Card
            title="What fails most"
            note={`${runs_with_failures} of ${counted(runs, "run")} in the index had a failure.`}
          >
            <FailureBars distribution={data.failures} />
          </Card>
        )}
      </div>
    </>
  );
}
