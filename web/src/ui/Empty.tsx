import type { ComponentChildren } from "preact";
import type { Tone } from "../text/labels";
import { Icon, type IconName } from "./Icon";
import { Prose } from "./Prose";

interface Props {
  icon: IconName;
  tone?: Tone;
  title: string;
  text: string;
  children?: ComponentChildren;
}

export function Empty({ icon, tone = "neutral", title, text, children }: Props) {
  return (
    <div class="card empty">
      <span class={`empty-icon ${tone}`}>
        <Icon name={icon} />
      </span>
      <h2>{title}</h2>
      <p>
        <Prose text={text} />
      </p>
      {children}
    </div>
  );
}

export function Loading() {
  return (
    <p class="loading" role="status">
      Loading…
    </p>
  );
}
