import { Empty } from "../../ui/Empty";

export function NoRuns() {
  return (
    <Empty
      icon="history"
      title="No runs yet"
      text="`critiqor diagnose` reads the sessions that your agents have stored, `critiqor setup` follows them from here on, and `critiqor demo` makes a run to look at. They will appear here."
    />
  );
}
