import type { JSX } from "preact";
import { SendDialog } from "../../../lib/web/review/send-dialog.tsx";
import { ShareButton, ShareDialog } from "../../../lib/web/review/share-dialog.tsx";
import { ApproveDialog, CancelDialog } from "./decision-dialogs.tsx";
import type { Client, Thread } from "./threads.ts";

export type OwnerDialog = "share" | "changes" | "approve" | "cancel";

interface Props {
  client: Client;
  open: Thread[];
  dialog: OwnerDialog | undefined;
  onDialog(dialog: OwnerDialog | undefined): void;
  onShowChanges(): void;
}

export function OwnerActions({ client, open, dialog, onDialog, onShowChanges }: Props): JSX.Element {
  const { sharing } = client.state;
  const isApproved = client.state.status === "approved";
  const shared = { client, open, onClose: () => onDialog(undefined) };
  const showChanges = (): void => {
    onDialog(undefined);
    onShowChanges();
  };
  return (
    <>
      <ShareButton sharing={sharing} onClick={() => onDialog("share")} />
      <button type="button" aria-label="Cancel review" onClick={() => onDialog("cancel")}>
        Cancel
      </button>
      <button type="button" onClick={() => onDialog("changes")}>
        Request changes
      </button>
      <button type="button" class={isApproved ? undefined : "primary"} onClick={() => onDialog("approve")}>
        {isApproved ? "Start again" : "Approve"}
      </button>
      {dialog === "share" && sharing && <ShareDialog {...shared} sharing={sharing} />}
      {dialog === "changes" && (
        <SendDialog {...shared} title="Request changes">
          {({ quote, kind }) => quote && <div class={`quote ${kind}`}>{quote}</div>}
        </SendDialog>
      )}
      {dialog === "approve" && <ApproveDialog {...shared} onShowChanges={showChanges} />}
      {dialog === "cancel" && <CancelDialog {...shared} />}
    </>
  );
}
