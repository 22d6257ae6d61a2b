import { useContext, useEffect, useRef } from "preact/hooks";
import { report } from "../api/source";
import type { View } from "../state/route";
import { type Theme, ThemeContext } from "../state/theme";
import { Icon } from "../ui/Icon";
import { Link } from "../ui/Link";
import { FLEET_VIEWS, RUN_VIEWS } from "./views";

interface Props {
  runId?: string;
  view: View;
  findings: number;
  onTheme: (theme: Theme) => void;
}

export function Sidebar({ runId, view, findings, onTheme }: Props) {
  const otherTheme = useContext(ThemeContext) === "dark" ? "light" : "dark";
  const nav = useRef<HTMLElement>(null);

  // On a phone the entries are one row that scrolls sideways.
  useEffect(() => {
    const entry = nav.current?.querySelector<HTMLElement>("[aria-current]");
    if (entry) nav.current?.scrollTo({ left: entry.offsetLeft - (innerWidth - entry.offsetWidth) / 2 });
  }, [view]);

  const entry = (target: View, label: string) => (
    <Link
      key={target}
      to={{ view: target === "overview" ? undefined : target }}
      aria-current={target === view ? "page" : undefined}
    >
      <Icon name={target} />
      {label}
      {target === "diagnosis" && findings > 0 && <span class="count">{findings}</span>}
    </Link>
  );

  return (
    <header class="sidebar">
      <Link class="brand" to={{ run_id: undefined }}>
        <svg viewBox="0 0 24 24" aria-hidden="true">
          <rect width="24" height="24" rx="7" />
          <path d="M15.6 7.8a5.5 5.5 0 1 0 0 8.4M17.3 12h.01" />
        </svg>
        Critiqor
      </Link>
      <nav ref={nav} aria-label="Sections">
        {runId && <span class="eyebrow clipped">{runId}</span>}
        {runId && Object.entries(RUN_VIEWS).map(([name, { label }]) => entry(name as View, label))}
        {!report && <span class="eyebrow">All runs</span>}
        {!report && Object.entries(FLEET_VIEWS).map(([name, { label }]) => entry(name as View, label))}
      </nav>
      <button class="button quiet theme" onClick={() => onTheme(otherTheme)}>
        <Icon name={otherTheme} />
        {otherTheme === "dark" ? "Dark theme" : "Light theme"}
      </button>
    </header>
  );
}
