// Controls whose value is one parameter of the address.
import { useEffect, useRef } from "preact/hooks";
import { amend, currentRoute, type Route, useRoute } from "../state/route";
import { printable } from "../text/format";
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

/** Shown while the address holds any of `names`, so that even a mistyped one can be undone. */
export function ClearFilters({ names }: { names: (keyof Route)[] }) {
  const route = useRoute();
  if (!names.some((name) => route[name])) return null;
  const clear = () => amend(Object.fromEntries([...names, "page"].map((name) => [name, undefined])));
  return (
    <button class="button quiet" onClick={clear}>
      Clear
    </button>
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
  const chosen = value ?? route[name] ?? "";
  const isOffered = !chosen || options.some(([value]) => value === chosen);
  return (
    <select
      aria-label={label}
      value={chosen}
      onChange={(event) => amend({ [name]: event.currentTarget.value, page: undefined })}
    >
      {none && <option value="">{none}</option>}
      {!isOffered && <option value={chosen}>{printable(chosen)}</option>}
      {options.map(([value, text]) => (
        <option key={value} value={value}>
          {text}
        </option>
      ))}
    </select>
  );
}
