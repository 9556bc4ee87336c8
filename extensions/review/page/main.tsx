import { type JSX, render } from "preact";
import { useState } from "preact/hooks";
import { Notice } from "../../../lib/web/frame.tsx";
import { FinishAndSend } from "../../../lib/web/review/actions.tsx";
import { Loading } from "../../../lib/web/review/notices.tsx";
import { TextReviewPage } from "../../../lib/web/review/text/page.tsx";
import { useReview } from "../../../lib/web/review/use-review.ts";
import type { DocumentReviewState } from "../view.ts";

function App(): JSX.Element {
  const { client, connection, failure } = useReview<DocumentReviewState>("document");
  const [dialog, setDialog] = useState<string>();
  if (!client) return <Loading title="Review" connection={connection} text={failure?.message ?? "Loading…"} />;

  const { noun, role, command, comments, warning, isPlain } = client.state;
  const answered =
    noun === "answer" && role === "owner" && comments.some(({ sent }) => sent) ? (
      <Notice tone="info">This page keeps this answer. {command} last opens the agent's next one.</Notice>
    ) : undefined;
  return (
    <TextReviewPage
      client={{ ...client, subject: noun }}
      connection={connection}
      sendTitle="Send comments"
      isPlain={isPlain}
      dialog={dialog}
      onDialog={setDialog}
      notice={warning ? <Notice tone="warning">{warning}</Notice> : answered}
    >
      {({ open }) => <FinishAndSend client={client} open={open} dialog={dialog} onDialog={setDialog} />}
    </TextReviewPage>
  );
}

render(<App />, document.body);
