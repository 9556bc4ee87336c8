import type { ComponentChildren, JSX } from "preact";
import { ConnectionNotice, Header, Notice } from "../frame.tsx";
import type { Connection } from "../use-live.ts";
import { CheckNotice } from "./agent.tsx";
import { ResumeNotice } from "./share-dialog.tsx";
import type { ReviewClient } from "./use-review.ts";

/** To follow "This review has ended:". */
const ENDINGS: Record<string, string> = {
  approved: "the plan was approved.",
  cancelled: "it was cancelled.",
  finished: "the owner finished it.",
  removed: "its worktree was merged or removed.",
  revoked: "the owner closed this link.",
  shutdown: "its Pi session closed or was reloaded.",
};
const DONE = ["approved", "finished", "removed"];

interface Props {
  /** Absent until the review has loaded. */
  client: ReviewClient | undefined;
  connection: Connection;
  /** What the owner types to open it again. */
  command?: string;
  /** The subject's own, which are shown only while the page is live. */
  children?: ComponentChildren;
}

/** The notices under the header of every review. */
export function ReviewNotices({ client, connection, command, children }: Props): JSX.Element | null {
  const again = client?.state.role === "owner" ? `run ${command} in Pi` : "ask the owner for a new link";
  if (connection.state === "ended") {
    const isDone = DONE.includes(connection.reason);
    return (
      <Notice tone={isDone ? "good" : "warning"}>
        This review has ended: {ENDINGS[connection.reason] ?? "its link no longer works."}{" "}
        {isDone ? "You can close this tab." : `Every comment is kept; to go on, ${again}.`}
      </Notice>
    );
  }
  if (connection.state !== "live" && connection.state !== "connecting") {
    return (
      <ConnectionNotice
        connection={connection}
        advice={`If Pi has stopped, ${again}. That opens a new page, which lacks what you type here from now on.`}
      />
    );
  }
  if (!client) return null;
  const { failure } = client.drafts;
  return (
    <>
      <ResumeNotice client={client} />
      {failure && <Notice tone="warning">Your drafts are kept only in this browser. {failure.message}</Notice>}
      {client.state.agent.isQueued && <Notice tone="info">The agent gets the comments when its turn ends.</Notice>}
      <CheckNotice client={client} />
      {children}
    </>
  );
}

/** The page until its review has loaded. */
export function Loading({
  title,
  connection,
  text,
}: {
  title: string;
  connection: Connection;
  text: string;
}): JSX.Element {
  return (
    <>
      <Header title={title} />
      <ReviewNotices client={undefined} connection={connection} />
      <main class="empty">{text}</main>
    </>
  );
}
