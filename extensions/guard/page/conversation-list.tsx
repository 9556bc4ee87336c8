import type { JSX } from "preact";
import { reveal, Time } from "../../../lib/web/frame.tsx";
import type { Conversation } from "../audit/entry.ts";

interface Props {
  conversations: Conversation[];
  shown: Conversation;
  current: string | undefined;
}

export function titleOf({ title }: Conversation): string {
  return title || "A conversation with no prompt on record";
}

export function ConversationList({ conversations, shown, current }: Props): JSX.Element {
  return (
    <nav class="split-list conversations" aria-label="Conversations">
      {conversations.map((one) => (
        <a key={one.id} href={`#${one.id}`} aria-current={one === shown} ref={one === shown ? reveal : undefined}>
          <strong class="one-line">{titleOf(one)}</strong>
          <span class="row muted">
            {one.id === current && <span class="badge info">this Pi</span>}
            <span>{one.calls === 1 ? "1 call" : `${one.calls.toLocaleString()} calls`}</span>
            {one.refused > 0 && <span class="badge bad">{one.refused} refused</span>}
            {one.blocked > 0 && <span class="badge bad">{one.blocked} blocked</span>}
            {one.failed > 0 && <span class="badge warning">{one.failed} failed</span>}
            {one.warnings > 0 && <span class="badge warning">{one.warnings} warned</span>}
            <span class="grow" />
            <Time at={one.at} />
          </span>
        </a>
      ))}
    </nav>
  );
}
