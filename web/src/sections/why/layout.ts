import { Graph, layout, type Point } from "@dagrejs/dagre";
import type { CausalGraph, GraphNode } from "../../api/types";

const WIDE = { width: 440, height: 84 };
const ROOMY = { width: 256, height: 84 };
const COMPACT = { width: 160, height: 124 };
const STEM = 8;

export interface Drawing {
  width: number;
  height: number;
  compact: boolean;
  nodes: (GraphNode & { left: number; top: number; width: number; height: number })[];
  paths: string[];
}

/** Places one incident's part of the graph, causes above their effects, in the widest boxes that fit. */
export function draw(graph: CausalGraph, incident: string, room: number): Drawing {
  for (const box of [WIDE, ROOMY]) {
    const drawing = place(graph, incident, box);
    if (drawing.width <= room) return drawing;
  }
  return place(graph, incident, COMPACT);
}

function place({ nodes, edges }: CausalGraph, incident: string, box: typeof ROOMY): Drawing {
  const own = nodes.filter((node) => node.incident === incident);
  const graph = new Graph().setGraph({ nodesep: 12, ranksep: 40, marginx: 4, marginy: 4 });
  for (const { id } of own) graph.setNode(id, { ...box });
  for (const { source, target } of edges) {
    if (graph.hasNode(source) && graph.hasNode(target)) graph.setEdge(source, target, {});
  }
  layout(graph);
  const corner = ({ x, y }: Point) => ({ left: x - box.width / 2, top: y - box.height / 2 });
  const edgeOf = ({ x, y }: Point, side: number) => ({ x, y: y + (side * box.height) / 2 });
  return {
    width: graph.graph().width,
    height: graph.graph().height,
    compact: box === COMPACT,
    nodes: own.map((node) => ({ ...node, ...box, ...corner(graph.node(node.id)) })),
    paths: graph.edges().map((edge) => {
      // An edge that skips ranks bends around the boxes in them.
      const passes = (graph.edge(edge).points as Point[]).slice(1, -1).filter((_, index) => index % 2);
      const stops = passes.flatMap((point) => [edgeOf(point, -1), edgeOf(point, 1)]);
      return curve([edgeOf(graph.node(edge.v), 1), ...stops, edgeOf(graph.node(edge.w), -1)]);
    }),
  };
}

/** Each stretch ends straight down, so that arrowheads stand upright. */
function curve(points: Point[]): string {
  const stretches = points.map(({ x, y }, index) => {
    const from = points[index - 1];
    if (!from) return `M${x} ${y}`;
    const middle = (from.y + y - STEM) / 2;
    return `C${from.x} ${middle + STEM} ${x} ${middle - STEM} ${x} ${y - STEM}V${y}`;
  });
  return stretches.join("");
}
