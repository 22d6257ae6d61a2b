import { printable } from "../text/format";

/** As in Markdown: between two equal runs of backticks, so that a longer run can hold shorter ones. */
const CODE = /(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)/s;

/** A sentence from the diagnosis. Backticks mark code, and nothing else in it is markup. */
export function Prose({ text }: { text: string }) {
  const parts = printable(text).split(CODE);
  const shown = (part: string, position: number) =>
    [part, null, <code>{part.replace(/^ (.+) $/s, "$1")}</code>][position % 3];
  return <>{parts.map(shown)}</>;
}
