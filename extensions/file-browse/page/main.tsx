import { type JSX, render } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Header, Notice, ViewNotice } from "../../../lib/web/frame.tsx";
import { Keys } from "../../../lib/web/keys.tsx";
import { File } from "./file.tsx";
import { Entries } from "./folder.tsx";
import { QuickOpen } from "./quick-open.tsx";
import { Results } from "./results.tsx";
import { foldersOf, linkTo } from "./urls.ts";
import { useTree } from "./use-tree.ts";
import { useVisit } from "./use-visit.ts";
import "../../../lib/web/split.css";
import "../../../lib/web/tree.css";
import "./files.css";

function App(): JSX.Element {
  const tree = useTree();
  const { rootInfo, git, lastEvent, connection } = tree;
  const main = useRef<HTMLElement>(null);
  const current = useVisit(main);
  const query = current.options.get("q");
  const [finding, setFinding] = useState(false);
  const field = useRef<HTMLInputElement>(null);
  useEffect(() => {
    if (!document.activeElement?.closest("nav, input")) main.current?.focus();
  }, [current.path, query]);
  // The field keeps the last search while its results are being opened.
  useLayoutEffect(() => {
    if (query && field.current) field.current.value = query;
  }, [current]);

  const search = (event: Event): void => {
    event.preventDefault();
    if (field.current?.value.trim()) location.hash = linkTo("", { q: field.current.value });
    main.current?.focus();
  };
  const view = (name: string) => (): void => document.querySelector<HTMLElement>(`[data-view=${name}]`)?.click();
  const changed = git?.changes.map(({ path }) => path) ?? [];
  const stepChange = (by: number) => (): void => {
    const at = changed.indexOf(current.path);
    const next = changed.at(at < 0 && by < 0 ? -1 : (at + by) % changed.length);
    if (next) location.hash = linkTo(next, { view: "changes" });
  };

  return (
    <>
      <Header
        title={rootInfo?.name ?? "Files"}
        badge={git?.tracked && <span class="badge">{git.branch ?? "detached HEAD"}</span>}
      >
        <form class="search" onSubmit={search}>
          <input
            ref={field}
            type="text"
            enterKeyHint="search"
            aria-label="Search the text"
            placeholder="Search the text"
          />
        </form>
        <button type="button" onClick={() => setFinding(true)}>
          Go to file
        </button>
        <Keys
          keys={[
            { key: "t", does: "Go to a file", run: () => setFinding(true) },
            { key: "/", does: "Search the text", run: () => field.current?.select() },
            { key: "n", does: "Next changed file", run: stepChange(1) },
            { key: "p", does: "Previous changed file", run: stepChange(-1) },
            {
              key: "u",
              does: "Up to the folder",
              run: () => location.assign(linkTo(foldersOf(current.path).at(-1) ?? "")),
            },
            { key: "s", does: "Show the source", run: view("source") },
            { key: "v", does: "Show the preview", run: view("preview") },
            { key: "d", does: "Show the changes", run: view("changes") },
            { key: "h", does: "Show the history", run: view("history") },
          ]}
        />
      </Header>
      <ViewNotice connection={connection} command={rootInfo?.command ?? "/browse"} />
      {git?.failure && <Notice tone="warning">Changes are not marked: {git.failure}</Notice>}
      {finding && <QuickOpen version={tree.namesVersion} changed={changed} onClose={() => setFinding(false)} />}
      <div class="split files">
        <div class="side">
          <nav class="tree" aria-label="Files">
            <Entries tree={tree} path="" current={current.path} />
          </nav>
          <p
            class="muted one-line"
            title={lastEvent && `Served for ${lastEvent.uptime} s · ${lastEvent.requests} requests`}
          >
            {rootInfo?.root}
          </p>
        </div>
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be reachable by keyboard */}
        <main ref={main} tabIndex={0}>
          {query ? (
            <Results key={query} query={query} version={tree.textVersion} />
          ) : (
            <File key={current.path} tree={tree} current={current} />
          )}
        </main>
      </div>
    </>
  );
}

render(<App />, document.body);
