import { useState } from "preact/hooks";
import { printable } from "../text/format";
import { Icon } from "./Icon";

export function CopyButton({ text, label }: { text: string; label: string }) {
  const [outcome, setOutcome] = useState<string>();
  const reset = () => setOutcome(undefined);

  async function copy() {
    try {
      await navigator.clipboard.writeText(printable(text)); // it may well be pasted into a terminal
      setOutcome("Copied");
    } catch {
      setOutcome("Not allowed to copy");
    }
  }

  return (
    <button
      class="button small quiet"
      onClick={copy}
      onBlur={reset}
      onPointerLeave={reset}
      aria-live="polite"
    >
      <Icon name={outcome === "Copied" ? "check" : "copy"} />
      {outcome ?? label}
    </button>
  );
}
