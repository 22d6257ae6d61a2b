// Each step in the browser's history remembers how far it was scrolled, for Back and for a reload.
import { useLayoutEffect, useRef } from "preact/hooks";
import { currentStep } from "./route";

const TAKING_OVER = ["wheel", "touchstart", "pointerdown", "keydown"];

history.scrollRestoration = "manual";

/**
 * Keeps the place in the element that `scroller` gives. A new step stays where the last one was, unless
 * `subject` has changed. Gives whether this step was here before, and so must not be scrolled by others.
 */
export function usePlace(subject: string, scroller: () => Element, content: () => Element): boolean {
  const key = `critiqor-place ${currentStep()} ${subject}`;
  const last = useRef({ key: "", subject: "", saved: null as number | null }).current;
  if (last.key !== key) Object.assign(last, { key, saved: recall(key) });

  useLayoutEffect(() => {
    const element = scroller();
    let wanted: number | null = last.saved ?? (last.subject === subject ? element.scrollTop : 0);
    last.subject = subject;
    // The place may lie in content that has yet to load.
    function approach() {
      if (wanted === null) return;
      element.scrollTop = wanted;
      if (element.scrollTop >= wanted - 1) settle();
    }
    function settle() {
      wanted = null;
      save();
    }
    const save = () => wanted === null && key.includes(currentStep()) && store(key, element.scrollTop);

    const growth = new ResizeObserver(approach);
    const listening = new AbortController();
    const options = { signal: listening.signal, capture: true, passive: true };
    growth.observe(content());
    addEventListener("scroll", save, options);
    for (const name of TAKING_OVER) addEventListener(name, settle, options);
    approach();
    return () => {
      growth.disconnect();
      listening.abort();
    };
  }, [key]);

  return last.saved !== null;
}

function recall(key: string): number | null {
  try {
    return JSON.parse(sessionStorage.getItem(key) ?? "null");
  } catch {
    return null; // a report opened in a sandboxed frame has no storage
  }
}

function store(key: string, top: number): void {
  try {
    sessionStorage.setItem(key, String(top));
  } catch {
    // Then no place is kept.
  }
}
