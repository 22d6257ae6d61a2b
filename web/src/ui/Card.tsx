import type { ComponentChildren } from "preact";

interface Props {
  title: string;
  note?: ComponentChildren;
  action?: ComponentChildren;
  children: ComponentChildren;
}

export function Card({ title, note, action, children }: Props) {
  return (
    <section class="card" aria-label={title}>
      <header class="card-head">
        <div>
          <h2>{title}</h2>
          {note && <p class="note">{note}</p>}
        </div>
        {action}
      </header>
      {children}
    </section>
  );
}
