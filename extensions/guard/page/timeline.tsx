import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { FailureText } from "../../../lib/web/frame.tsx";
import type { Conversation } from "../audit/entry.ts";
import { titleOf } from "./conversation-list.tsx";
import { EntryRow } from "./entry-row.tsx";
import { FILTERS, type Filter, matches } from "./filters.ts";
import { rowsOf } from "./rows.ts";
import { useEntries } from "./use-entries.ts";

const ROWS_AT_ONCE = 300;
const NEAR_END_PX = 40;
const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "full" });

interface Props {
  conversation: Conversation;
  version: number;
  filter: Filter;
  onFilter(filter: Filter): void;
}

export function Timeline({ conversation, version, filter, onFilter }: Props): JSX.Element {
  const [entries, failure] = useEntries(conversation, version);
  const [search, setSearch] = useState("");
  const [maxRows, setMaxRows] = useState(ROWS_AT_ONCE);
  const { lost } = conversation;
  const found = useMemo(
    () => rowsOf(entries, lost).filter((row) => matches(row, search)),
    [entries, lost.join(), search],
  );
  const passed = found.filter(filter.passes);
  const rows = passed.slice(-maxRows);

  // It follows new entries, as a terminal does, until the reader scrolls up.
  const scroller = useRef<HTMLElement>(null);
  const following = useRef(true);
  useLayoutEffect(() => {
    if (following.current) scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  }, [entries.at(-1)?.seq, filter, search]);
  const onScroll = ({ currentTarget: { scrollHeight, scrollTop, clientHeight } }: { currentTarget: HTMLElement }) => {
    following.current = scrollHeight - scrollTop - clientHeight < NEAR_END_PX;
  };

  return (
    <div class="timeline">
      <div class="toolbar stack">
        <a class="back" href="#list">
          All conversations
        </a>
        <div class="row">
          <h1 class="one-line">{titleOf(conversation)}</h1>
          <input
            id="search"
            type="text"
            aria-label="Search the timeline"
            placeholder="Tool, path, host or word"
            value={search}
            onInput={({ currentTarget }) => setSearch(currentTarget.value)}
            onKeyDown={({ key }) => key === "Escape" && scroller.current?.focus()}
          />
        </div>
        <div class="row">
          {FILTERS.map((one) => (
            <button
              key={one.key}
              type="button"
              class="quiet"
              aria-pressed={one === filter}
              onClick={() => onFilter(one)}
            >
              {one.name} <span class="tally">{found.filter(one.passes).length.toLocaleString()}</span>
            </button>
          ))}
        </div>
        <FailureText failure={failure} />
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must be able to reach it. */}
      <section class="entries" aria-label="Timeline" tabIndex={0} ref={scroller} onScroll={onScroll}>
        {passed.length > rows.length && (
          <button type="button" onClick={() => setMaxRows(maxRows + ROWS_AT_ONCE)}>
            Show earlier entries ({(passed.length - rows.length).toLocaleString()})
          </button>
        )}
        <ol class="plain-list">
          {rows.map((row, index) => {
            const { entry } = row;
            const before = rows[index - 1]?.entry;
            const sameDay = before && new Date(before.at).toDateString() === new Date(entry.at).toDateString();
            return (
              <li key={entry.seq}>
                {!sameDay && <h2>{DAY.format(entry.at)}</h2>}
                <EntryRow row={row} />
              </li>
            );
          })}
        </ol>
        {rows.length === 0 && !failure && (
          <p class="empty">{entries.length > 0 ? "Nothing matches. Choose All, or clear the search." : "Loading…"}</p>
        )}
      </section>
    </div>
  );
}
