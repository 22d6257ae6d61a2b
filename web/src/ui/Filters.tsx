// Controls whose value is one parameter of the address.
import { useEffect, useRef } from "preact/hooks";
import { amend, currentRoute, type Route, useRoute } from "../state/route";
import { Icon } from "./Icon";

/** A search is one step for the back button, however fast it is typed. */
function search(q: string) {
  amend({ q, page: undefined }, { replace: Boolean(currentRoute().q) });
}

export function SearchBox({ label }: { label: string }) {
  const { q = "" } = useRoute();
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    function focusOnSlash(event: KeyboardEvent) {
      if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
      event.preventDefault();
      input.current?.focus();
    }
    addEventListener("keydown", focusOnSlash);
    return () => removeEventListener("keydown", focusOnSlash);
  }, []);

  return (
    <label class="search">
      <Icon name="search" />
      <input
        ref={input}
        type="search"
        aria-label={label}
        placeholder={label}
        maxLength={500}
        value={q}
        onInput={(event) => search(event.currentTarget.value)}
      />
      {!q && <kbd aria-hidden="true">/</kbd>}
    </label>
  );
}

interface ChoiceProps {
  name: keyof Route;
  label: string;
  /** What no choice is called. */
  none?: string;
  /** What is shown as chosen, if not the address's value. */
  value?: string;
  options: [value: string, label: string][];
}

export function Choice({ name, label, none, value, options }: ChoiceProps) {
  const route = useRoute();
  return (
    <select
      aria-label={label}
      value={value ?? route[name] ?? ""}
      onChange={(event) => amend({ [name]: event.currentTarget.value, page: undefined })}
    >
      {none && <option value="">{none}</option>}
      {options.map(([value, text]) => (
        <option key={value} value={value}>
          {text}
        </option>
      ))}
    </select>
  );
}
