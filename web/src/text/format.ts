import type { Metrics } from "../api/types";

const UNPRINTABLE = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** Spells out control characters and direction overrides, which would otherwise hide or reorder text. */
export function printable(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(UNPRINTABLE, (character) => {
    const code = character.charCodeAt(0).toString(16);
    return code.length > 2 ? `\\u${code}` : `\\x${code.padStart(2, "0")}`;
  });
}

const plain = new Intl.NumberFormat("en");
const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const cents = new Intl.NumberFormat("en", { style: "currency", currency: "USD" });

export const UNKNOWN = "Unknown";

export const number = (value: number) => plain.format(value);
export const compact = (value: number) => (value < 10_000 ? plain.format(value) : short.format(value));
export const counted = (count: number, noun: string) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const percent = (share: number | null) => (share === null ? UNKNOWN : `${Math.round(share * 100)}%`);
export const words = (name: string) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");

/** `atLeast` is for a sum that leaves out calls with no price. */
export function dollars(amount: number | null, atLeast = false): string {
  if (amount === null) return UNKNOWN;
  return (
    (atLeast ? "≥ " : "") + (amount > 0 && amount < 0.01 ? `$${amount.toFixed(4)}` : cents.format(amount))
  );
}

export function duration(seconds: number): string {
  if (seconds < 0.9995) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 59.95) return `${Number(seconds.toFixed(1))} s`;
  const whole = Math.round(seconds);
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  if (whole < 86_400) return `${Math.floor(whole / 3600)} h ${Math.floor((whole % 3600) / 60)} min`;
  return `${Math.floor(whole / 86_400)} d ${Math.floor((whole % 86_400) / 3600)} h`;
}

export function bytes(size: number): string {
  if (size < 1000) return `${size} B`;
  return size < 1e6 ? `${(size / 1e3).toFixed(1)} kB` : `${(size / 1e6).toFixed(1)} MB`;
}

function timeFormat(options: Intl.DateTimeFormatOptions): (seconds: number | null) => string {
  const format = new Intl.DateTimeFormat(undefined, { ...options, hourCycle: "h23" });
  return (seconds) => {
    const date = new Date((seconds ?? NaN) * 1000);
    return Number.isNaN(date.getTime()) ? "" : format.format(date);
  };
}

const clock = timeFormat({ timeStyle: "medium" });
const dayAndClock = timeFormat({
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
});
export const dayAndHour = timeFormat({ month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" });
export const day = timeFormat({ month: "short", day: "numeric" });
export const weekdayAndHour = timeFormat({ weekday: "short", hour: "2-digit", minute: "2-digit" });
export const month = timeFormat({ month: "short", year: "numeric" });
export const date = timeFormat({ dateStyle: "medium" });
export const dateAndTime = timeFormat({ dateStyle: "medium", timeStyle: "short" });

/** How to show a time in this run: with its day, if the run has more than one. */
export function clockFor({ started_at, ended_at }: Metrics) {
  const isLong = (ended_at ?? 0) - (started_at ?? 0) > 86_400;
  return isLong || day(started_at) !== day(ended_at) ? dayAndClock : clock;
}

export const runNumber = (runId: string) => Number(runId.replace("run_", ""));
export const seqOf = (eventId: string) => Number(eventId.slice(1));
