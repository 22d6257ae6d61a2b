/** A line of evidence, without the fields that its session adds. critiqor/events.py defines the rest. */
export type Event = { type: string } & Record<string, unknown>;

/** What OpenClaw hands to a hook. Its shape changes between versions, so every field is read with care. */
export type Loose = Record<string, any>;

export type Call = { id: string; tool: string; args: Loose; wrapped: boolean; durationMs?: number };

export type CallPattern = { tool: string; starts: string; ends: string };

export type Order = {
  act: "refuse" | "end";
  finding: string;
  session: string;
  turn: string | null;
  reason: string;
  calls: CallPattern[];
  dry_run: boolean;
};

/** critiqor/live/controls.py writes it. */
export type Controls = { schema_version: number; stopped: string | null; orders: Order[]; socket?: string | null };

/** critiqor/guard/decision.py gives it. */
export type Answer = { act: string; reason: string; details: { summary?: string } };

/** The parts of OpenClaw that the plugin calls. */
export type Host = {
  abort(sessionId: string): unknown;
  parentOf(sessionKey: string, agentId: string | undefined): string | undefined;
};
