import { useState } from "preact/hooks";

/** A change that the user asked for: whether it is under way, and why it failed. */
export function useAction() {
  const [state, setState] = useState<{ busy: boolean; error?: string }>({ busy: false });

  async function perform(action: () => Promise<unknown>) {
    setState({ busy: true });
    await action().then(
      () => setState({ busy: false }),
      (error: Error) => setState({ busy: false, error: error.message }),
    );
  }

  return { ...state, perform };
}
