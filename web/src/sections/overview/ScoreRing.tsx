export function ScoreRing({ score }: { score: number | null }) {
  return (
    <div
      class="ring"
      role="img"
      aria-label={score === null ? "No trust score yet" : `Trust score ${score} of 100`}
    >
      <svg viewBox="0 0 100 100" aria-hidden="true">
        <circle cx="50" cy="50" r="45" />
        {Boolean(score) && (
          <circle class="arc" cx="50" cy="50" r="45" pathLength="100" stroke-dasharray={`${score} 100`} />
        )}
      </svg>
      <strong>{score ?? "–"}</strong>
      <span>Trust score</span>
    </div>
  );
}
