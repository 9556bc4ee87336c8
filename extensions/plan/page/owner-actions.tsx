import type { JSX } from "preact";
import { ApproveDialog, CancelDialog, ChangesDialog } from "./decision-dialogs.tsx";
import { Presence, ShareDialog } from "./share-dialog.tsx";
import type { Thread } from "./threads.ts";
import type { Session } from "./use-review.ts";

export type OwnerDialog = "share" | "changes" | "approve" | "cancel";

interface Props {
  session: Session;
  open: Thread[];
  dialog: OwnerDialog | undefined;
  onDialog(dialog: OwnerDialog | undefined): void;
  onShowChanges(): void;
}

const NAMED = 3;

export function OwnerActions({ session, open, dialog, onDialog, onShowChanges }: Props): JSX.Element {
  const { sharing } = session.state;
  const here = sharing?.reviewers.filter(({ connected }) => connected) ?? [];
  const shared = { session, open, onClose: () => onDialog(undefined) };
  const showChanges = (): void => {
    onDialog(undefined);
    onShowChanges();
  };
  return (
    <>
      <span class="here" role="status" aria-label="Connected reviewers">
        {here.slice(0, NAMED).map((reviewer) => (
          <Presence key={reviewer.id} reviewer={reviewer} />
        ))}
        {here.length > NAMED && `+${here.length - NAMED}`}
      </span>
      <button type="button" onClick={() => onDialog("share")}>
        {sharing?.address ? "Sharing" : "Share"}
      </button>
      <button type="button" aria-label="Cancel review" onClick={() => onDialog("cancel")}>
        Cancel
      </button>
      <button type="button" onClick={() => onDialog("changes")}>
        Request changes
      </button>
      <button type="button" class="primary" onClick={() => onDialog("approve")}>
        Approve
      </button>
      {dialog === "share" && sharing && <ShareDialog {...shared} sharing={sharing} />}
      {dialog === "changes" && <ChangesDialog {...shared} />}
      {dialog === "approve" && <ApproveDialog {...shared} onShowChanges={showChanges} />}
      {dialog === "cancel" && <CancelDialog {...shared} />}
    </>
  );
}
