import { printable } from "../text/format";

/** A sentence from the diagnosis. Backticks mark code, and nothing else in it is markup. */
export function Prose({ text }: { text: string }) {
  const parts = printable(text).split("`");
  if (parts.length % 2 === 0) return <>{parts.join("`")}</>;
  return <>{parts.map((part, position) => (position % 2 ? <code>{part}</code> : part))}</>;
}
