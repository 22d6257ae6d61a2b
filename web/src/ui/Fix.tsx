import { printable } from "../text/format";
import { CopyButton } from "./CopyButton";
import { Prose } from "./Prose";

/** Advice, or with `pasteInto` the very text to put there. */
export function Fix({ text, pasteInto }: { text: string; pasteInto?: string }) {
  const isAdvice = pasteInto === undefined;
  return (
    <div class="fix">
      <div class="fix-head">
        <span class="eyebrow">{isAdvice ? "What to do" : <Prose text={`Paste into ${pasteInto}`} />}</span>
        <CopyButton text={text} label="Copy fix" />
      </div>
      {isAdvice ? (
        <p>
          <Prose text={text} />
        </p>
      ) : (
        <pre>{printable(text)}</pre>
      )}
    </div>
  );
}
