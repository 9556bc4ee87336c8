import { type JSX, render } from "preact";
import { useState } from "preact/hooks";
import { Loading } from "../../../lib/web/review/notices.tsx";
import { TextReviewPage } from "../../../lib/web/review/text/page.tsx";
import { useReview } from "../../../lib/web/review/use-review.ts";
import type { PlanReviewState } from "../view.ts";
import { ApproveDialog, CancelDialog } from "./decision-dialogs.tsx";
import { decisionNotice, StatusBadge } from "./notices.tsx";
import "./plan.css";

function App(): JSX.Element {
  const { client, connection, failure } = useReview<PlanReviewState>("plan");
  const [dialog, setDialog] = useState<string>();
  if (!client)
    return <Loading title="Plan review" connection={connection} text={failure?.message ?? "Loading the plan…"} />;

  const { state } = client;
  const isApproved = state.status === "approved";
  const onClose = (): void => setDialog(undefined);
  return (
    <TextReviewPage
      client={client}
      connection={connection}
      sendTitle="Request changes"
      dialog={dialog}
      onDialog={setDialog}
      badge={<StatusBadge state={state} connection={connection} />}
      notice={decisionNotice(state)}
      ownerKeys={[{ key: "A", does: "Approve", run: () => setDialog("approve") }]}
    >
      {({ open, showChanges }) => (
        <>
          <button type="button" aria-label="Cancel review" onClick={() => setDialog("cancel")}>
            Cancel
          </button>
          <button type="button" onClick={() => setDialog("send")}>
            Request changes
          </button>
          <button type="button" class={isApproved ? undefined : "primary"} onClick={() => setDialog("approve")}>
            {isApproved ? "Start again" : "Approve"}
          </button>
          {dialog === "approve" && (
            <ApproveDialog client={client} open={open} onClose={onClose} onShowChanges={showChanges} />
          )}
          {dialog === "cancel" && <CancelDialog client={client} onClose={onClose} />}
        </>
      )}
    </TextReviewPage>
  );
}

render(<App />, document.body);
