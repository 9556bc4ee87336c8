import { useRef, useState } from "preact/hooks";
import type { Failure } from "./api.ts";

export interface ActionState {
  busy: boolean;
  failure: Failure | undefined;
  /** Ignored while one is running, so a double click acts once. */
  run(work: () => Promise<unknown>): void;
}

export function useAction(): ActionState {
  const running = useRef(false);
  const [state, setState] = useState<{ busy: boolean; failure?: Failure }>({ busy: false });
  const run = async (work: () => Promise<unknown>): Promise<void> => {
    if (running.current) return;
    running.current = true;
    setState({ busy: true });
    try {
      await work();
      setState({ busy: false });
    } catch (failure) {
      setState({ busy: false, failure: failure as Failure });
    }
    running.current = false;
  };
  return { busy: state.busy, failure: state.failure, run };
}
