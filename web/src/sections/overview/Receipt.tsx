import { type ComponentChildren, toChildArray } from "preact";
import type { CheckRun, Receipt as Contents, WeighedClaim } from "../../api/types";
import { counted, printable, words } from "../../text/format";
import type { Tone } from "../../text/labels";
import { Badge } from "../../ui/Badge";
import { Card } from "../../ui/Card";
import { EventLinks, Link } from "../../ui/Link";
import { Prose } from "../../ui/Prose";

const TONES: Record<CheckRun["result"] | WeighedClaim["status"], Tone> = {
  passed: "good",
  failed: "bad",
  not_run: "warn",
  unknown: "neutral",
  backed: "good",
  contradicted: "bad",
  unbacked: "warn",
};

export function Receipt({ receipt: { files, more_files, checks, claims } }: { receipt: Contents }) {
  if (!files.length && !checks.length && !claims.length) return null;
  return (
    <Card title="Receipt">
      <div class="receipt">
        <Part title="Files changed" none="None was seen.">
          {files.map(({ path, event }) => (
            <li key={event + path}>
              <Link class="path" to={{ view: "evidence", event }}>
                {printable(path)}
              </Link>
            </li>
          ))}
          {more_files > 0 && <li class="note">and {counted(more_files, "more file")}</li>}
        </Part>
        <Part title={files.length ? "Checks after the last change" : "Checks"} none="None was run.">
          {checks.map(({ command, result, summary, event }) => (
            <Weighed status={result} why={summary} evidence={[event]}>
              <code>{printable(command)}</code>
            </Weighed>
          ))}
        </Part>
        <Part title="Claims in the reply" none="None that can be checked.">
          {claims.map(({ text, status, why, evidence }) => (
            <Weighed status={status} why={why} evidence={evidence}>
              <q>
                <Prose text={text} />
              </q>
            </Weighed>
          ))}
        </Part>
      </div>
    </Card>
  );
}

function Part({ title, none, children }: { title: string; none: string; children: ComponentChildren }) {
  return (
    <>
      <h3 class="eyebrow">{title}</h3>
      {toChildArray(children).length ? <ul aria-label={title}>{children}</ul> : <p class="note">{none}</p>}
    </>
  );
}

interface WeighedProps {
  status: keyof typeof TONES;
  why: string;
  evidence: string[];
  children: ComponentChildren;
}

function Weighed({ status, why, evidence, children }: WeighedProps) {
  return (
    <li class="weighed">
      <Badge tone={TONES[status]}>{words(status)}</Badge> {children}
      <p class="note">
        <Prose text={why} /> <EventLinks events={evidence} />
      </p>
    </li>
  );
}
