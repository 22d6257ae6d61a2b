import type { AnchorHTMLAttributes, ComponentChildren } from "preact";
import { href, navigate, type Route, useRoute } from "../state/route";

type Props = Pick<
  AnchorHTMLAttributes,
  "class" | "style" | "title" | "tabIndex" | "aria-label" | "aria-current"
> & {
  /** It stays with the current run unless it names another. */
  to: Route;
  children?: ComponentChildren;
};

export function Link({ to, ...attributes }: Props) {
  const target = { run_id: useRoute().run_id, ...to };

  function follow(event: MouseEvent) {
    if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    navigate(target);
  }

  return <a {...attributes} href={href(target)} onClick={follow} />;
}

const MOST_EVENT_LINKS = 6;

export function EventLinks({ events }: { events: string[] }) {
  return (
    <>
      {events.slice(0, MOST_EVENT_LINKS).map((event) => (
        <EventLink key={event} event={event} />
      ))}
    </>
  );
}

export function EventLink({ event }: { event: string }) {
  return (
    <Link class="event-link" to={{ view: "evidence", event }} aria-label={`Event ${event}`}>
      {event}
    </Link>
  );
}
