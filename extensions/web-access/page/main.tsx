import { type JSX, render } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { Header, ViewNotice } from "../../../lib/web/frame.tsx";
import { Keys } from "../../../lib/web/keys.tsx";
import { usePolledState } from "../../../lib/web/use-polled-state.ts";
import type { Source, SourcesState } from "../sources/view.ts";
import { CallInfo, Detail } from "./detail.tsx";
import "./sources.css";

const POLL_MS = 1500;

const FILTERS = {
  All: () => true,
  Searched: ({ kind, outcome }) => kind === "search" && outcome === "ok",
  Fetched: ({ kind, outcome }) => kind === "fetch" && outcome === "ok",
  Refused: ({ outcome }) => outcome === "refused",
  Blocked: ({ outcome }) => outcome === "blocked",
  Failed: ({ outcome }) => outcome === "failed",
} satisfies Record<string, (source: Source) => boolean>;
type Filter = keyof typeof FILTERS;

function App(): JSX.Element {
  const { state, failure, connection } = usePolledState<SourcesState>(POLL_MS, { whileHidden: false });
  const [filter, setFilter] = useState<Filter>("All");
  const [words, setWords] = useState("");
  const [openId, setOpenId] = useState<number>();
  const field = useRef<HTMLInputElement>(null);
  const lastOpen = useRef<number>(undefined);

  const all = state?.sources ?? [];
  const matching = all.filter(({ target, summary }) =>
    `${target} ${summary}`.toLowerCase().includes(words.trim().toLowerCase()),
  );
  const shown = matching.filter(FILTERS[filter]);
  const open = all.find(({ id }) => id === openId);
  const step = (by: number): void => setOpenId(shown[shown.findIndex(({ id }) => id === openId) + by]?.id ?? openId);

  useEffect(() => {
    lastOpen.current = openId ?? lastOpen.current;
    document.getElementById(`source-${lastOpen.current}`)?.focus();
  }, [openId]);

  return (
    <>
      <Header title="Sources">
        <Keys
          keys={[
            { key: "j", does: "Open the next call", run: () => step(1) },
            { key: "k", does: "Open the previous call", run: () => step(-1) },
            { key: "/", does: "Filter by words", run: () => field.current?.focus() },
            { key: "Escape", does: "Close the call", run: () => setOpenId(undefined) },
          ]}
        />
      </Header>
      <ViewNotice connection={connection} command="/sources" />
      {!state || all.length === 0 ? (
        <main class="empty">
          {state
            ? "Nothing has been searched or fetched in this repository. Ask the agent to look something up."
            : (failure?.message ?? "Loading the sources…")}
        </main>
      ) : (
        <main class={open ? "sources reading" : "sources"}>
          <section class="calls" aria-label="Searches and fetches">
            <div class="stack filters">
              <input
                ref={field}
                type="text"
                aria-label="Filter by words"
                placeholder="Filter by query, URL or title"
                value={words}
                onInput={({ currentTarget }) => setWords(currentTarget.value)}
                onKeyDown={({ key, currentTarget }) => key === "Escape" && currentTarget.blur()}
              />
              <div class="row">
                {(Object.keys(FILTERS) as Filter[]).map((name) => (
                  <button
                    key={name}
                    type="button"
                    class="quiet"
                    aria-pressed={name === filter}
                    onClick={() => setFilter(name)}
                  >
                    {name} {matching.filter(FILTERS[name]).length}
                  </button>
                ))}
              </div>
            </div>
            <ul class="plain-list">
              {shown.map((source) => (
                <li key={source.id}>
                  <button
                    type="button"
                    id={`source-${source.id}`}
                    aria-current={source === open}
                    onClick={() => setOpenId(source.id)}
                  >
                    <CallInfo source={source} />
                    <strong>{source.target}</strong>
                    <span class="muted">{source.summary}</span>
                  </button>
                </li>
              ))}
            </ul>
            <p class="empty">
              {shown.length === 0
                ? "No call matches. Try other words, or All."
                : `This repository's last ${state.retention.calls} calls are kept for ${state.retention.days} days.`}
            </p>
          </section>
          {open ? (
            <Detail key={open.id} source={open} onBack={() => setOpenId(undefined)} />
          ) : (
            <p class="detail empty">Pick a call to see what the model was given.</p>
          )}
        </main>
      )}
    </>
  );
}

render(<App />, document.body);
