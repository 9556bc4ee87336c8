import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import { FailureText, Header, ViewNotice } from "../../../lib/web/frame.tsx";
import { Keys } from "../../../lib/web/keys.tsx";
import { useFetched } from "../../../lib/web/use-fetched.ts";
import { useFragment } from "../../../lib/web/use-fragment.ts";
import { useLive, usePolling } from "../../../lib/web/use-live.ts";
import type { Overview } from "../view.ts";
import { History, Injected, Notes } from "./views.tsx";

/** Edits by hand or by another Pi send no event, so the page polls. */
const POLL_MS = 2000;
const VIEWS = { notes: "Notes", history: "History", injected: "Injected" };

export function App(): JSX.Element {
  const [version, setVersion] = useState(0);
  const refresh = (): void => setVersion((before) => before + 1);
  const connection = useLive({ sync: refresh, events: { changed: refresh } });
  usePolling(connection, () => document.hidden || refresh(), POLL_MS);
  const [search, setSearch] = useState("");
  const field = useRef<HTMLInputElement>(null);
  const [overview, failure] = useFetched<Overview>(`state?${new URLSearchParams({ search })}`, version);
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
