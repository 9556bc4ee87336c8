import { type JSX, render } from "preact";
import { useRef, useState } from "preact/hooks";
import { FailureText, Header, ViewNotice } from "../../../lib/web/frame.tsx";
import { Keys } from "../../../lib/web/keys.tsx";
import { useFragment } from "../../../lib/web/use-fragment.ts";
import { usePolledState } from "../../../lib/web/use-polled-state.ts";
import type { Overview } from "../audit/entry.ts";
import { ConversationList } from "./conversation-list.tsx";
import { FILTERS, type Filter } from "./filters.ts";
import { Timeline } from "./timeline.tsx";
import "../../../lib/web/split.css";
import "./guard.css";

const POLL_MS = 2000;

function App(): JSX.Element {
  const { state: overview, failure, connection, version } = usePolledState<Overview>(POLL_MS);
  const fragment = useFragment();
  const [filter, setFilter] = useState<Filter>(FILTERS[0]);

  const { conversations = [], current, days } = overview ?? {};
  // Without a choice, one conversation stays in view while others overtake it in the list.
  const first = useRef<string>(undefined);
  first.current ??= conversations[0]?.id;
  const shown = [fragment, current, first.current]
    .map((wanted) => conversations.find(({ id }) => id === wanted))
    .find(Boolean);
  const step = (by: number): void => {
    const next = shown && conversations[conversations.indexOf(shown) + by];
    if (next) location.hash = next.id;
  };

  return (
    <>
      <Header title="Guard" badge={days && <span class="badge">kept for {days === 1 ? "a day" : `${days} days`}</span>}>
        <Keys
          keys={[
            { key: "j", does: "Next conversation", run: () => step(1) },
            { key: "k", does: "Previous conversation", run: () => step(-1) },
            { key: "/", does: "Search the timeline", run: () => document.getElementById("search")?.focus() },
            ...FILTERS.map((one) => ({ key: one.key, does: `Show: ${one.name}`, run: () => setFilter(one) })),
          ]}
        />
      </Header>
      <ViewNotice connection={connection} command="/guard" />
      {shown ? (
        <main class={`split record ${fragment === "list" ? "listing" : ""}`}>
          <ConversationList conversations={conversations} shown={shown} current={current} />
          <Timeline key={shown.id} conversation={shown} version={version} filter={filter} onFilter={setFilter} />
        </main>
      ) : (
        <main class="empty">
          <FailureText failure={failure} />
          {overview ? (
            <p>Nothing is on record in this repository yet. Give Pi a task, and each of its calls will appear here.</p>
          ) : (
            !failure && <p>Loading…</p>
          )}
        </main>
      )}
    </>
  );
}

render(<App />, document.body);
