import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { CausalGraph, GraphNode, ReportedFinding } from "../../api/types";
import type { Route } from "../../state/route";
import { printable } from "../../text/format";
import { findingTitle, SEVERITY_TONE, type Tone } from "../../text/labels";
import { Link } from "../../ui/Link";
import { Prose } from "../../ui/Prose";
import { draw } from "./layout";

interface Props {
  graph: CausalGraph;
  incident: string;
  findings: ReportedFinding[];
}

export function Graph({ graph, incident, findings }: Props) {
  const canvas = useRef<HTMLDivElement>(null);
  const [room, setRoom] = useState(Infinity);
  const { width, height, compact, nodes, paths } = useMemo(
    () => draw(graph, incident, room),
    [graph, incident, room],
  );
  useLayoutEffect(() => {
    const measure = () => setRoom(canvas.current!.clientWidth);
    measure();
    addEventListener("resize", measure);
    return () => removeEventListener("resize", measure);
  }, []);
  useLayoutEffect(() => {
    const [first] = nodes;
    if (first) canvas.current!.scrollLeft = first.left + (first.width - room) / 2;
  }, [incident, room]);

  return (
    <div ref={canvas} class={compact ? "graph compact" : "graph"}>
      <div style={{ width: `${width}px`, height: `${height}px` }}>
        <svg width={width} height={height} aria-hidden="true">
          <marker
            id="arrowhead"
            viewBox="0 0 8 8"
            refX="7"
            refY="4"
            markerWidth="6"
            markerHeight="6"
            orient="auto"
          >
            <path d="M2 1l5 3-5 3" />
          </marker>
          {paths.map((path) => (
            <path d={path} marker-end="url(#arrowhead)" />
          ))}
        </svg>
        {nodes.map((node) => {
          const { heading, tone, to } = describe(node, findings);
          const box = {
            left: `${node.left}px`,
            top: `${node.top}px`,
            width: `${node.width}px`,
            height: `${node.height}px`,
          };
          return (
            <Link key={node.id} class={`node ${tone}`} style={box} to={to} title={printable(node.label)}>
              <span class="eyebrow">{heading}</span>
              <span class="label">
                <Prose text={node.label} />
              </span>
            </Link>
          );
        })}
      </div>
    </div>
  );
}

function describe(node: GraphNode, findings: ReportedFinding[]): { heading: string; tone: Tone; to: Route } {
  const finding = findings.find(({ id }) => id === node.finding);
  if (node.kind === "waste") return { heading: "Waste", tone: "neutral", to: { view: "cost" } };
  if (finding) {
    const heading = `Finding · ${findingTitle(finding)}`;
    return { heading, tone: SEVERITY_TONE[finding.severity], to: { view: "evidence", finding: finding.id } };
  }
  const heading = `${node.root ? "Root cause" : "Event"} · ${node.event}`;
  return {
    heading,
    tone: node.root ? "accent" : "neutral",
    to: { view: "evidence", event: node.event ?? "" },
  };
}
