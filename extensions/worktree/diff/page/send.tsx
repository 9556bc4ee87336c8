import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { SendDialog } from "../../../../lib/web/review/send-dialog.tsx";
import { type Client, nameOf, type Thread } from "./threads.tsx";

/** Sending moves the last look, but not to what has come while this dialog covered the page. */
export function Send({ client, open, onClose }: { client: Client; open: Thread[]; onClose(): void }): JSX.Element {
  const [files] = useState(() => client.state.files.map(({ path, version }) => ({ path, version })));
  const withFiles: Client = { ...client, send: (route, body) => client.send(route, { ...body, files }) };
  return (
    <SendDialog client={withFiles} open={open} title="Send comments" onClose={onClose}>
      {({ path, lines }) => path && <code class="muted">{lines ? `${path}, ${nameOf(lines)}` : path}</code>}
    </SendDialog>
  );
}
