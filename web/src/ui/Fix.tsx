import { CopyButton } from "./CopyButton";
import { Prose } from "./Prose";

export function Fix({ text }: { text: string }) {
  return (
    <div class="fix">
      <div class="fix-head">
        <span class="eyebrow">What to do</span>
        <CopyButton text={text} label="Copy fix" />
      </div>
      <p>
        <Prose text={text} />
      </p>
    </div>
  );
}
