import { type JSX, render } from "preact";
import { Facts, FailureText, Header, Notice, ViewNotice } from "../../../lib/web/frame.tsx";
import { Keys } from "../../../lib/web/keys.tsx";
import { Navigation } from "../../../lib/web/navigation.tsx";
import { useFragment } from "../../../lib/web/use-fragment.ts";
import { usePolledState } from "../../../lib/web/use-polled-state.ts";
import type { Overview } from "../view.ts";
import "./home.css";

const POLL_MS = 1500;

function App(): JSX.Element {
  const { state: overview, failure, connection } = usePolledState<Overview>(POLL_MS, { whileHidden: false });
  const whyNotOpened = new URLSearchParams(`why=${useFragment()}`).get("why");
  const pages = overview?.commands.flatMap(({ key, page }) => (page ? { name: key, title: page } : [])) ?? [];
  const keys = pages.slice(0, 9).map(({ name, title }, index) => ({
    key: String(index + 1),
    does: `Open ${title}`,
    run: () => location.assign(`go/${name}`),
  }));

  return (
    <>
      <Navigation links={{ home: location.pathname, pages, current: "" }} />
      <Header
        title={overview?.name ?? "Home"}
        badge={
          overview && <span class={overview.busy ? "badge info" : "badge"}>{overview.busy ? "busy" : "idle"}</span>
        }
      >
        <Keys keys={keys} />
      </Header>
      <ViewNotice connection={connection} command={overview?.command ?? "/belay"} />
      {whyNotOpened && <Notice tone="info">{whyNotOpened}</Notice>}
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be reachable by keyboard */}
      <main class="sheet" tabIndex={0}>
        <FailureText failure={failure} />
        {overview ? <Session overview={overview} /> : !failure && <p class="empty">Loading…</p>}
      </main>
    </>
  );
}

function Session({ overview }: { overview: Overview }): JSX.Element {
  const { facts, waiting, commands, off, command, version } = overview;
  return (
    <>
      <Facts facts={facts} />
      <section class="stack" aria-label="Waiting for you">
        <h2>Waiting for you</h2>
        {waiting.length === 0 && <span class="muted">Nothing.</span>}
        {waiting.map(({ text, page }) => (
          <div key={text} class="row waiting warning">
            <span class="grow">{text}</span>
            {page && <a href={`go/${page}`}>Open</a>}
          </div>
        ))}
      </section>
      <section aria-label="Commands">
        <h2>What you can type in Pi</h2>
        {commands.map(({ key, name, description, usage, page }) => (
          <div key={key} class="command">
            <details>
              <summary>
                <code>{name}</code> <span>{description}</span>
              </summary>
              <dl>
                {Object.entries(usage).map(([form, what]) => (
                  <div key={form}>
                    <dt>
                      <code>{`${name} ${form}`}</code>
                    </dt>
                    <dd class="muted">{what}</dd>
                  </div>
                ))}
              </dl>
            </details>
            {page && <a href={`go/${key}`}>{page}</a>}
          </div>
        ))}
      </section>
      {off.length > 0 && (
        <section class="stack" aria-label="Off">
          <h2>Off</h2>
          {off.map(({ name, about }) => (
            <span key={name} class="muted">
              <code>{`${command} on ${name}`}</code> {about}
            </span>
          ))}
        </section>
      )}
      <span class="muted">pi-belay {version}</span>
    </>
  );
}

render(<App />, document.body);
