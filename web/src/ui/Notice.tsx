import type { Tone } from "../text/labels";
import { Icon } from "./Icon";
import { Prose } from "./Prose";

export function Notice({ tone = "neutral", text }: { tone?: Tone; text: string }) {
  return (
    <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      <Icon name={tone === "neutral" ? "info" : "error"} />
      <p>
        <Prose text={text} />
      </p>
    </div>
  );
}
