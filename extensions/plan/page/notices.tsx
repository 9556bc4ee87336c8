import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { ConnectionNotice, Notice } from "../../../lib/web/frame.tsx";
import { whyEnded } from "../../../lib/web/review/use-review.ts";
import type { Connection } from "../../../lib/web/use-live.ts";
import type { PlanReviewState, Status } from "../review/view.ts";

const STATUSES: Record<Status, [label: string, tone: string]> = {
  draft: ["Draft", ""],
  pending: ["In review", "info"],
  "changes-requested": ["Changes requested", "warning"],
  approved: ["Approved", "good"],
  cancelled: ["Cancelled", ""],
};

const ENDINGS: Record<string, string> = {
  approved: "the plan was approved.",
  cancelled: "it was cancelled.",
};

export function StatusBadge({ state, connection }: { state: PlanReviewState; connection: Connection }): JSX.Element {
  const reason = connection.state === "ended" ? connection.reason : undefined;
  const status = reason === "approved" || reason === "cancelled" ? reason : state.status;
  const isOver = connection.state === "ended" && status !== "approved" && status !== "cancelled";
  const start = reason ? undefined : state.start;
  const waiting = start && (start.failure ? ["Not started", "warning"] : ["Starting", "info"]);
  const [label, tone] = waiting ?? (isOver ? ["Ended", ""] : STATUSES[status]);
  return <span class={`badge ${tone}`}>{label}</span>;
}

interface Props {
  state: PlanReviewState | undefined;
  connection: Connection;
  onShowChanges?(): void;
}

/** Shows the most important notice only. */
export function Notices({ state, connection, onShowChanges }: Props): JSX.Element | null {
  const [seen, setSeen] = useState(state?.revision ?? 0);
  const again = state?.role === "owner" ? "run /plan review in Pi" : "ask the owner for a new link";

  if (connection.state === "ended") {
    const approved = connection.reason === "approved";
    return (
      <Notice tone={approved ? "good" : "warning"}>
        This review has ended: {ENDINGS[connection.reason] ?? whyEnded(connection.reason)}{" "}
        {approved ? "You can close this tab." : `Every comment is kept; to go on, ${again}.`}
      </Notice>
    );
  }
  if (connection.state === "lost" || connection.state === "crowded") {
    return <ConnectionNotice connection={connection} advice={`If Pi has stopped, ${again}.`} />;
  }
  if (state?.start?.failure) {
    return <Notice tone="warning">The plan is approved, but its work has not started. {state.start.failure}</Notice>;
  }
  if (state?.start)
    return <Notice tone="info">The plan is approved. Its work starts once its worktree is ready.</Notice>;
  if (state?.status === "changes-requested") {
    return (
      <Notice tone="info">
        The agent has been asked for changes. Its replies and the next revision will appear here.
      </Notice>
    );
  }
  if (!state || state.revision <= seen) return null;
  const show = (): void => {
    setSeen(state.revision);
    onShowChanges?.();
  };
  return (
    <Notice tone="info">
      Revision {state.revision} has arrived, and is shown below.
      <button type="button" onClick={show}>
        See what changed
      </button>
      <button type="button" class="quiet" onClick={() => setSeen(state.revision)}>
        Dismiss
      </button>
    </Notice>
  );
}
