import { type JSX, render } from "preact";
import { useRef, useState } from "preact/hooks";
import { FailureText, Header, ViewNotice } from "../../../lib/web/frame.tsx";
import { Keys } from "../../../lib/web/keys.tsx";
import { useFragment } from "../../../lib/web/use-fragment.ts";
import { usePolledState } from "../../../lib/web/use-polled-state.ts";
import type { Overview } from "../view.ts";
import { History, Injected, Notes } from "./views.tsx";
import "./memory.css";

/** Edits by hand or by another Pi send no event, so the page polls. */
const POLL_MS = 2000;
const VIEWS = { notes: "Notes", history: "History", injected: "Injected" };

function App(): JSX.Element {
  const [search, setSearch] = useState("");
  const field = useRef<HTMLInputElement>(null);
  const route = `state?${new URLSearchParams({ search })}`;
  const { state: overview, failure, connection } = usePolledState<Overview>(POLL_MS, { route, whileHidden: false });
  const place = useFragment();
  const view = Object.hasOwn(VIEWS, place) ? place : "notes";

  return (
    <>
      <Header title="Memory">
        <nav class="tabs" aria-label="Views">
          {Object.entries(VIEWS).map(([name, label]) => (
            <a key={name} href={`#${name}`} aria-current={view === name && "page"}>
              {label}
            </a>
          ))}
        </nav>
        <Keys
          keys={[
            { key: "/", does: "Search the notes", run: () => field.current?.select() },
            ...Object.keys(VIEWS).map((name) => ({
              key: name.charAt(0),
              does: name === "injected" ? "Show what is injected" : `Show the ${name}`,
              run: () => location.assign(`#${name}`),
            })),
          ]}
        />
      </Header>
      <ViewNotice connection={connection} command={overview?.command ?? "/memory"} />
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be reachable by keyboard */}
      <main class="sheet" tabIndex={0}>
        <FailureText failure={failure} />
        {!overview && !failure && <p class="empty">Loading…</p>}
        {overview && view === "notes" && (
          <>
            <input
              ref={field}
              type="text"
              aria-label="Search the notes"
              placeholder="Search, as the agent would"
              value={search}
              onInput={(event) => setSearch(event.currentTarget.value)}
              onKeyDown={(event) => event.key === "Escape" && event.currentTarget.blur()}
            />
            <Notes overview={overview} isSearch={search.trim() !== ""} />
          </>
        )}
        {overview && view === "history" && <History overview={overview} />}
        {overview && view === "injected" && <Injected overview={overview} />}
      </main>
    </>
  );
}

render(<App />, document.body);
