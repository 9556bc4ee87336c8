import { type JSX, render } from "preact";
import { useState } from "preact/hooks";
import { inBytes } from "../../../lib/web/bytes.ts";
import { Facts, FailureText, Header, ViewNotice } from "../../../lib/web/frame.tsx";
import { Keys } from "../../../lib/web/keys.tsx";
import { useFetched } from "../../../lib/web/use-fetched.ts";
import { usePolledState } from "../../../lib/web/use-polled-state.ts";
import type { CheckoutView, DiskUse, Overview } from "../view.ts";
import "./worktrees.css";

/** Other Pi processes, and git itself, send no event here. */
const POLL_MS = 4000;

function App(): JSX.Element {
  const { state: overview, failure, connection } = usePolledState<Overview>(POLL_MS, { whileHidden: false });
  const [measured, setMeasured] = useState(0);
  const { checkouts = [], commands = { worktree: "/worktree", diff: "/diff" } } = overview ?? {};
  const [disk] = useFetched<DiskUse>("disk", `${measured} ${checkouts.map(({ dir }) => dir)}`);

  return (
    <>
      <Header title="Worktrees">
        <Keys keys={[{ key: "r", does: "Measure the disk use again", run: () => setMeasured(measured + 1) }]} />
      </Header>
      <ViewNotice connection={connection} command={commands.worktree} />
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be reachable by keyboard */}
      <main class="checkouts" tabIndex={0}>
        <FailureText failure={failure} />
        {!overview && !failure && <p class="empty">Loading…</p>}
        {checkouts.map((checkout) => (
          <Checkout key={checkout.dir} checkout={checkout} size={disk?.[checkout.dir]} commands={commands} />
        ))}
        {overview && checkouts.every(({ isMain }) => isMain) && (
          <p class="empty">
            There is no worktree yet. Run <code>{commands.worktree} enter</code> in Pi to work in one.
          </p>
        )}
      </main>
    </>
  );
}

interface Props {
  checkout: CheckoutView;
  size: number | undefined;
  commands: Overview["commands"];
}

function Checkout({ checkout, size, commands }: Props): JSX.Element {
  const { name, dir, branch, against, changes, others, remarks, isHere, isMain, isMissing } = checkout;
  const facts = {
    Branch: branch ?? "detached HEAD",
    Commits: against?.mergedInto
      ? `merged into ${against.mergedInto}`
      : against
        ? `${against.ahead} ahead of ${against.target}, ${against.behind} behind`
        : "–",
    Uncommitted:
      changes === undefined
        ? "–"
        : changes === 1
          ? "1 file"
          : changes
            ? `${changes.toLocaleString()} files`
            : "nothing",
    Disk: size === undefined ? "–" : inBytes(size),
    "In it": [...(isHere ? ["this conversation"] : []), ...others].join(", ") || (isMain ? "–" : "nobody"),
  };
  const endings = isMain ? [] : ["merge", "pr", isHere ? "exit" : "remove", "discard"];
  const verbs = isMain || isHere || isMissing ? endings : ["enter", "review", ...endings];
  const next = [
    ...(isHere && !isMissing ? [commands.diff] : []),
    ...verbs.map((verb) => `${commands.worktree} ${verb}${isHere ? "" : ` ${name}`}`),
  ];
  return (
    <section class={isHere ? "checkout current" : "checkout"} aria-label={name}>
      <div class="row">
        <h2>{isMain ? "Main checkout" : name}</h2>
        {isHere && <span class="badge info">you are here</span>}
        {remarks.map((remark) => (
          <span key={remark} class="badge warning">
            {remark}
          </span>
        ))}
      </div>
      <code class="muted">{dir}</code>
      <Facts facts={facts} />
      {next.length > 0 && (
        <div class="row next">
          {next.map((command) => (
            <code key={command}>{command}</code>
          ))}
        </div>
      )}
    </section>
  );
}

render(<App />, document.body);
