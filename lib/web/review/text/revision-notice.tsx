import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { Notice } from "../../frame.tsx";

/** Says that a revision has arrived since the page loaded, until the person has taken note. */
export function useRevisionNotice(revision: number, onShowChanges: () => void): JSX.Element | undefined {
  const [seen, setSeen] = useState(revision);
  if (revision <= seen) return undefined;
  const show = (): void => {
    setSeen(revision);
    onShowChanges();
  };
  return (
    <Notice tone="info">
      Revision {revision} has arrived, and is shown below.
      <button type="button" onClick={show}>
        See what changed
      </button>
      <button type="button" class="quiet" onClick={() => setSeen(revision)}>
        Dismiss
      </button>
    </Notice>
  );
}
