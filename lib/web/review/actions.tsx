import type { ComponentChildren, JSX } from "preact";
import { Dialog } from "../dialog.tsx";
import { FailureText } from "../frame.tsx";
import type { Key } from "../keys.tsx";
import { useAction } from "../use-action.ts";
import { CheckButton } from "./agent.tsx";
import { ShareButton, ShareDialog } from "./share-dialog.tsx";
import { SignOffDialog } from "./sign-off.tsx";
import { pressInThread } from "./thread-card.tsx";
import { type Thread, ticksOf } from "./threads.ts";
import { useUnposted } from "./unposted.tsx";
import type { ReviewClient } from "./use-review.ts";

/** The dialog that is open, by its name. Every review has "share", "send" and "sign-off". */
export interface Dialogs {
  dialog: string | undefined;
  onDialog(dialog: string | undefined): void;
}

interface Props extends Dialogs {
  client: ReviewClient;
  /** What else the owner should know before they share. */
  shareNote?: ComponentChildren;
  /** The owner's buttons and dialogs that are the subject's own. */
  children: ComponentChildren;
}

/** The buttons in the header of every review. */
export function ReviewActions({ client, dialog, onDialog, shareNote, children }: Props): JSX.Element | null {
  const { role, sharing } = client.state;
  const onClose = (): void => onDialog(undefined);
  if (client.ended) return null;
  if (role !== "owner") {
    return (
      <>
        <button type="button" onClick={() => onDialog("sign-off")}>
          Sign off
        </button>
        {dialog === "sign-off" && <SignOffDialog client={client} onClose={onClose} />}
      </>
    );
  }
  return (
    <>
      <ShareButton sharing={sharing} onClick={() => onDialog("share")} />
      <CheckButton client={client} />
      {children}
      {dialog === "share" && sharing && (
        <ShareDialog client={client} sharing={sharing} onClose={onClose}>
          {shareNote}
        </ShareDialog>
      )}
    </>
  );
}

/** For a subject that no decision ends: its Finish and Send buttons. */
export function FinishAndSend({
  client,
  open,
  dialog,
  onDialog,
}: Dialogs & { client: ReviewClient; open: Thread[] }): JSX.Element {
  const unsent = ticksOf(open, client.state.agent).length;
  return (
    <>
      <button type="button" onClick={() => onDialog("finish")}>
        Finish
      </button>
      <button type="button" class="primary" onClick={() => onDialog("send")}>
        Send to agent{unsent > 0 && ` (${unsent})`}
      </button>
      {dialog === "finish" && (
        <EndDialog client={client} verb="Finish" onClose={() => onDialog(undefined)}>
          <p>This page closes, and its links end for good. The comments are kept.</p>
          {unsent > 0 && (
            <p class="callout warning">
              The agent has not been asked to act on {unsent === 1 ? "one comment" : `${unsent} comments`}.
            </p>
          )}
        </EndDialog>
      )}
    </>
  );
}

interface EndProps {
  client: ReviewClient;
  /** In lower case, it is the route. */
  verb: "Finish" | "Cancel";
  onClose(): void;
  /** What ending it means. */
  children: ComponentChildren;
}

export function EndDialog({ client, verb, onClose, children }: EndProps): JSX.Element {
  const unposted = useUnposted(client, "", "");
  const { busy, failure, run } = useAction();
  return (
    <Dialog title={`${verb} this review?`} onClose={onClose}>
      {children}
      {unposted.length > 0 && (
        <p class="callout warning">You have typed something and not posted it. It is kept as a draft.</p>
      )}
      <FailureText failure={failure} />
      <div class="row end">
        <button type="button" data-first onClick={onClose}>
          Keep reviewing
        </button>
        <button type="button" class="danger" disabled={busy} onClick={() => run(() => client.send(verb.toLowerCase()))}>
          {verb} the review
        </button>
      </div>
    </Dialog>
  );
}

/** The keys for those buttons. `sends` says what `R` does. */
export function actionKeys({ state, ended }: ReviewClient, onDialog: Dialogs["onDialog"], sends: string): Key[] {
  if (ended) return [];
  if (state.role !== "owner") return [{ key: "A", does: "Sign off", run: () => onDialog("sign-off") }];
  return [
    { key: "a", does: "Ask the agent about the thread", run: () => pressInThread("ask") },
    { key: "e", does: "Resolve the thread", run: () => pressInThread("resolve") },
    { key: "S", does: "Share", run: () => onDialog("share") },
    { key: "R", does: sends, run: () => onDialog("send") },
  ];
}
