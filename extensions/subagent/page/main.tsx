import { type JSX, render } from "preact";
import { useEffect, useState } from "preact/hooks";
import { FailureText, Header, ViewNotice } from "../../../lib/web/frame.tsx";
import { Keys } from "../../../lib/web/keys.tsx";
import { useFragment } from "../../../lib/web/use-fragment.ts";
import { usePolledState } from "../../../lib/web/use-polled-state.ts";
import type { Overview } from "../view.ts";
import { Definitions } from "./definitions.tsx";
import { RunList } from "./run-list.tsx";
import { RunView } from "./run-view.tsx";
import "../../../lib/web/split.css";
import "./agents.css";

const POLL_MS = 3000;
const DEFINITIONS = "definitions";

function App(): JSX.Element {
  const { state: overview, failure, connection } = usePolledState<Overview>(POLL_MS);
  const live = connection.state === "live";

  const fragment = useFragment();
  const go = (to: string | undefined): void => {
    if (to !== undefined) location.hash = to;
  };

  const { runs = [], command = "/agents" } = overview ?? {};
  const chosen = runs.find(({ id }) => id === fragment);
  // Without a choice, the first run that the page saw stays in view as newer ones come.
  const [first, setFirst] = useState<string>();
  useEffect(() => setFirst(first ?? runs[0]?.id), [runs[0]?.id]);
  const shown = chosen ?? runs.find(({ id }) => id === first) ?? runs[0];
  const step = (by: number): void => go(shown && runs[runs.indexOf(shown) + by]?.id);
  const running = runs.filter(({ status }) => status === "running").length;

  return (
    <>
      <Header title="Subagents" badge={live && running > 0 && <span class="badge info">{running} running</span>}>
        <nav class="tabs" aria-label="Views">
          <a href="#runs" aria-current={fragment !== DEFINITIONS && "page"}>
            Runs
          </a>
          <a href={`#${DEFINITIONS}`} aria-current={fragment === DEFINITIONS && "page"}>
            Definitions
          </a>
        </nav>
        <Keys
          keys={[
            { key: "j", does: "Next run", run: () => step(1) },
            { key: "k", does: "Previous run", run: () => step(-1) },
            { key: "r", does: "Show the runs", run: () => go("runs") },
            { key: "d", does: "Show the definitions", run: () => go(DEFINITIONS) },
          ]}
        />
      </Header>
      <ViewNotice connection={connection} command={command} />
      {fragment === DEFINITIONS ? (
        <Definitions />
      ) : shown ? (
        <main class={`split runs ${chosen ? "chosen" : ""}`}>
          <RunList runs={runs} shown={shown} />
          <RunView key={shown.id} run={shown} command={command} live={live} />
        </main>
      ) : (
        <main class="empty">
          <FailureText failure={failure} />
          {overview ? (
            <p>
              No subagent has run in this repository yet. Ask Pi for one: “Have a scout find where errors are logged.”
            </p>
          ) : (
            !failure && <p>Loading…</p>
          )}
        </main>
      )}
    </>
  );
}

render(<App />, document.body);
