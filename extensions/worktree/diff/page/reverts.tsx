import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Failure } from "../../../../lib/web/api.ts";
import { FailureText, Time } from "../../../../lib/web/frame.tsx";
import { type ActionState, useAction } from "../../../../lib/web/use-action.ts";
import type { RevertView } from "../view.ts";
import type { Client } from "./threads.tsx";

export function isAgentBusy({ state: { agent } }: Client): boolean {
  return agent.activity === "working" || agent.activity === "waiting";
}

/** `useAction`, whose refusal because the agent is working goes when the agent stops. */
export function useRevertAction(client: Client): ActionState {
  const action = useAction();
  const [past, setPast] = useState<Failure>();
  const isBusy = isAgentBusy(client);
  useEffect(() => {
    if (!isBusy && action.failure?.code === "busy") setPast(action.failure);
  }, [isBusy]);
  return action.failure === past ? { ...action, failure: undefined } : action;
}

/** The last revert stays in sight with its Undo, wherever the page is scrolled. The earlier ones are a click away. */
export function Reverts({ client, since }: { client: Client; since: number }): JSX.Element | null {
  const [last, ...earlier] = client.state.reverts ?? [];
  if (!last || client.ended) return null;
  const isNew = last.id > since;
  const folded = isNew ? earlier : [last, ...earlier];
  return (
    <section class="reverts" aria-label="Reverts" aria-live="polite">
      {isNew && <Revert key={last.id} client={client} revert={last} />}
      {folded.length > 0 && (
        <details>
          <summary>
            {folded.length} earlier {folded.length === 1 ? "revert" : "reverts"}
          </summary>
          {folded.map((revert) => (
            <Revert key={revert.id} client={client} revert={revert} />
          ))}
        </details>
      )}
    </section>
  );
}

function Revert({ client, revert }: { client: Client; revert: RevertView }): JSX.Element {
  const { id, what, path, at, hasCopy, isRemoval } = revert;
  const { busy, failure, run } = useRevertAction(client);
  return (
    <div class="revert">
      <div class="row">
        <span class="grow">
          {isRemoval ? "Removed" : "Reverted"} {what} <code>{path}</code>{" "}
          <span class="muted">
            <Time at={at} />
          </span>
        </span>
        {failure && hasCopy && (
          <a href={`revert/copy?id=${id}`} download>
            Download the file as it was
          </a>
        )}
        <button type="button" disabled={busy} onClick={() => run(() => client.send("revert/undo", { id }))}>
          Undo
        </button>
      </div>
      <FailureText failure={failure} />
    </div>
  );
}
