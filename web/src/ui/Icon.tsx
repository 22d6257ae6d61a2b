const circle = (x: number, y: number, r: number) =>
  `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

// Strokes on a 16 by 16 grid.
const PATHS = {
  overview: "M2.8 12.5a6 6 0 1 1 10.4 0M8 9.5l2.5-3",
  diagnosis: "M1.5 8.5h3l2-5.5 3 10 2-4.5h3",
  why: `${circle(4, 3.5, 1.75)}${circle(12, 12, 1.75)}${circle(12, 5.5, 1.75)}M4 5.3V9a3 3 0 0 0 3 3h3.2M5.8 4l4.5 1`,
  cost: "M8 1.5v13M11 4.8C10.5 3.9 9.4 3.5 8 3.5 6.3 3.5 5 4.3 5 5.7c0 3 6 1.5 6 4.6 0 1.4-1.3 2.2-3 2.2-1.5 0-2.7-.5-3.2-1.5",
  evidence: "M2.5 4h.5M2.5 8h.5M2.5 12h.5M6 4h7.5M6 8h7.5M6 12h5",
  benchmarks: "M3 13.5v-4M8 13.5v-11M13 13.5v-7",
  digest: "M3 2.5h10v11H3zM5.5 5.5h5M5.5 8h5M5.5 10.5h2.5",
  history: `${circle(8, 8, 6)}M8 4.8V8l2.2 1.5`,
  privacy: "M8 1.8l5 1.8v4c0 3-2 5.2-5 6.6-3-1.4-5-3.6-5-6.6v-4zM6 7.8l1.5 1.5L10 6.5",
  tool: "M3 4.5L6.5 8 3 11.5M8.5 12H13",
  message: "M2.5 3h11v8H7l-3 2.5V11H2.5z",
  model: "M8 2l1.5 4.5L14 8l-4.5 1.5L8 14 6.5 9.5 2 8l4.5-1.5z",
  memory: "M4 2.5h8v11l-4-3-4 3z",
  skill: "M9 2L3.5 9H8l-1 5 5.5-7H8z",
  context: "M8 2.5l6 3-6 3-6-3zM2 9.5l6 3 6-3",
  error: "M8 2.5l6 10.5H2zM8 6.5v3M8 11.3v.1",
  guard: `${circle(8, 8, 5.75)}M4 4l8 8`,
  critic: `M1.5 8C3 5 5.3 3.7 8 3.7S13 5 14.5 8C13 11 10.7 12.3 8 12.3S3 11 1.5 8${circle(8, 8, 1.75)}`,
  state: circle(8, 8, 2.5),
  progress: "M4 8h.1M8 8h.1M12 8h.1",
  check: "M3 8.5l3.2 3.2L13 4.8",
  dash: "M4 8h8",
  copy: "M6 6h7.5v7.5H6zM10 3.5v-1H2.5V10h1",
  close: "M4 4l8 8M12 4l-8 8",
  chevron: "M6 3.5L10.5 8 6 12.5",
  arrow: "M3 8h10M9 4l4 4-4 4",
  search: `${circle(7, 7, 4.5)}M10.5 10.5l3.5 3.5`,
  info: `${circle(8, 8, 6)}M8 7.5V11M8 5.1v.1`,
  light: `${circle(8, 8, 2.75)}M8 1.5v1M8 13.5v1M1.5 8h1M13.5 8h1M3.4 3.4l.7.7M11.9 11.9l.7.7M3.4 12.6l.7-.7M11.9 4.1l.7-.7`,
  dark: "M13.5 9.5A5.75 5.75 0 0 1 6.5 2.5a5.75 5.75 0 1 0 7 7z",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
