import { useContext, useEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import { ThemeContext } from "../state/theme";
import type { Tone } from "../text/labels";

const MARK_RADIUS = 9;
const FONT = '"Inter Variable", system-ui, sans-serif';

interface Props {
  label: string;
  xs: number[];
  ys: (number | null)[];
  formatX: (x: number) => string;
  formatY: (y: number) => string;
  /** The top of the scale, if it is fixed. */
  top?: number;
  small?: boolean;
  /** Numbered from 1 as they are drawn. */
  marks?: { x: number; tone: Tone }[];
}

export function Chart(props: Props) {
  const frame = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot | null>(null);
  const latest = useRef(props);
  latest.current = props;
  const height = props.small ? 130 : 240;
  const [pointedAt, point] = useState<number | null>(null);

  useEffect(() => {
    const element = frame.current!;
    const settings = options(() => latest.current, point);
    const chart = (plot.current = new uPlot(
      { ...settings, width: element.clientWidth, height },
      [props.xs, props.ys],
      element,
    ));
    const resizes = new ResizeObserver(() => chart.setSize({ width: element.clientWidth, height }));
    resizes.observe(element);
    return () => {
      resizes.disconnect();
      chart.destroy();
    };
  }, [useContext(ThemeContext)]);

  useEffect(() => plot.current?.setData([props.xs, props.ys]), [props.xs, props.ys]);

  const [x, y] = [props.xs[pointedAt ?? -1], props.ys[pointedAt ?? -1]];
  return (
    <div class="chart" role="img" aria-label={props.label}>
      <div ref={frame} style={{ height: `${height}px` }} />
      {x !== undefined && y != null && (
        <span class="readout">
          <strong>{props.formatY(y)}</strong> at {props.formatX(x)}
        </span>
      )}
    </div>
  );
}

const colour = (name: string) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

function options(
  props: () => Props,
  point: (index: number | null) => void,
): Omit<uPlot.Options, "width" | "height"> {
  const axis = { stroke: colour("text-muted"), font: `12px ${FONT}`, ticks: { show: false } };
  return {
    padding: [props().small ? 12 : 2 * MARK_RADIUS + 6, 28, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false, y: false } },
    scales: { x: { time: false }, y: { range: (_, __, max) => [0, props().top ?? (max * 1.05 || 1)] } },
    axes: [
      {
        ...axis,
        size: 28,
        space: props().small ? 60 : 100,
        grid: { show: false },
        values: (_, ticks) => ticks.map(props().formatX),
      },
      {
        ...axis,
        size: props().small ? 44 : 60,
        space: props().small ? 28 : 44,
        grid: { stroke: colour("line"), width: 1 },
        values: (_, ticks) => ticks.map(props().formatY),
      },
    ],
    series: [
      {},
      {
        stroke: colour("accent-solid"),
        fill: colour("accent-wash"),
        width: 2,
        spanGaps: true,
        points: { size: 5, space: 24, fill: colour("accent-solid") },
      },
    ],
    hooks: {
      setCursor: [({ cursor }) => point(cursor.idx ?? null)],
      draw: [(chart) => drawMarks(chart, props().marks ?? [])],
    },
  };
}

function drawMarks(chart: uPlot, marks: NonNullable<Props["marks"]>) {
  const { ctx, bbox } = chart;
  const radius = MARK_RADIUS * devicePixelRatio;
  const placed = marks.map((mark, index) => ({ ...mark, number: index + 1 })).sort((a, b) => a.x - b.x);
  let free = 0;
  ctx.save();
  Object.assign(ctx, {
    font: `600 ${11 * devicePixelRatio}px ${FONT}`,
    textAlign: "center",
    textBaseline: "middle",
  });
  ctx.lineWidth = devicePixelRatio;
  ctx.setLineDash([3 * devicePixelRatio, 3 * devicePixelRatio]);
  for (const { x, tone, number } of placed) {
    const left = chart.valToPos(x, "x", true);
    const centre = Math.max(left, free); // marks at the same moment stand side by side
    free = centre + 2.2 * radius;
    ctx.strokeStyle = ctx.fillStyle = colour(`${tone}-text`);
    ctx.stroke(new Path2D(`M${left} ${bbox.top}v${bbox.height}`));
    ctx.beginPath();
    ctx.arc(centre, bbox.top - radius, radius, 0, 2 * Math.PI);
    ctx.fill();
    ctx.fillStyle = colour("surface");
    ctx.fillText(String(number), centre, bbox.top - radius + 1);
  }
  ctx.restore();
}
