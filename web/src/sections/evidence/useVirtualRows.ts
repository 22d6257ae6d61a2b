import { elementScroll, observeElementOffset, observeElementRect, Virtualizer } from "@tanstack/virtual-core";
import type { RefObject } from "preact";
import { useLayoutEffect, useReducer, useState } from "preact/hooks";

/** As `--row-height` in the styles. */
const ROW_HEIGHT = 36;

/** TanStack Virtual for Preact: which of `count` rows are in view in the scrolling element. */
export function useVirtualRows(scroller: RefObject<HTMLElement | null>, count: number) {
  const [, redraw] = useReducer<number, void>((frame) => frame + 1, 0);
  const options = {
    count,
    overscan: 10,
    estimateSize: () => ROW_HEIGHT,
    getScrollElement: () => scroller.current,
    onChange: () => redraw(),
    scrollToFn: elementScroll,
    observeElementOffset,
    observeElementRect,
  };
  const [virtualizer] = useState(() => new Virtualizer<HTMLElement, HTMLElement>(options));
  virtualizer.setOptions(options);
  useLayoutEffect(() => virtualizer._didMount(), []);
  useLayoutEffect(() => virtualizer._willUpdate());
  return virtualizer;
}
