import { Fragment, type JSX } from "preact";
import { Time } from "../../../lib/web/frame.tsx";
import type { Change, Overview } from "../view.ts";

const TITLES = { project: "This repository", global: "Every project" };
const DID: Record<Change["action"], string> = {
  add: "Added",
  update: "Changed",
  forget: "Forgot",
  undo: "Undid a change",
};

export function Notes({ overview, isSearch }: { overview: Overview; isSearch: boolean }): JSX.Element {
  return (
    <>
      {overview.files.map(({ scope, path, total, notes, problem }) => (
        <section key={scope} aria-label={TITLES[scope]}>
          <h2>
            {TITLES[scope]} <span class="badge">{total.toLocaleString()}</span>
          </h2>
          <code class="muted">{path}</code>
          {problem && <p class="failure">{problem}</p>}
          {notes.length === 0 && !problem && (
            <p class="muted">
              {isSearch && total > 0
                ? "No note matches."
                : `No notes yet. Ask the agent to remember something, run ${overview.command} add, or edit the file.`}
            </p>
          )}
          {notes.map(({ id, text, heading, injected }, index) => (
            <Fragment key={`${id} ${index}`}>
              {heading && heading !== notes[index - 1]?.heading && <h3>{heading}</h3>}
              <div class="entry note">
                <p>{text}</p>
                {!injected && <span class="badge warning">found by search only</span>}
                <code class="muted">{id}</code>
              </div>
            </Fragment>
          ))}
          {!isSearch && total > notes.length && (
            <p class="muted">These are the first and the last {notes.length / 2}. A search finds the others.</p>
          )}
        </section>
      ))}
    </>
  );
}

export function History({ overview: { history, command } }: { overview: Overview }): JSX.Element {
  if (history.length === 0) return <p class="empty">No change yet. Edits that you make to the files are not listed.</p>;
  return (
    <section aria-label="History">
      {history.map(({ id, at, scope, action, was, now, by, conversation, isPerson, sources, undone, overtaken }) => (
        <div key={id} class="entry stack">
          <div class="row">
            <b>{DID[action]}</b>
            <span class="muted" title={`Conversation ${conversation}`}>
              <Time at={at} /> · {isPerson ? `you, in ${by}` : by} · {TITLES[scope].toLowerCase()}
            </span>
            {!isPerson && sources === null && <span class="badge">what it had read is not known</span>}
            {!isPerson && sources?.length === 0 && <span class="badge good">no outside content read</span>}
            <span class="grow" />
            {overtaken && <span class="badge warning">not undone: the file had changed</span>}
            {undone ? <span class="badge">undone</span> : <code class="muted">{`${command} undo ${id}`}</code>}
          </div>
          {sources?.[0] && <p class="quoted warning">Written after reading {sources.join(", ")}</p>}
          {was !== null && <del class="quoted bad">{was}</del>}
          {now !== null && <ins class="quoted good">{now}</ins>}
        </div>
      ))}
    </section>
  );
}

export function Injected({ overview: { injected, budget, command } }: { overview: Overview }): JSX.Element {
  const { here, next } = injected;
  const isSame = here !== null && next !== null && here.endsWith(next);
  return (
    <>
      <section aria-label="This conversation">
        <h2>This conversation</h2>
        {here === null ? <p class="muted">It has been given no notes so far.</p> : <pre>{here}</pre>}
      </section>
      <section aria-label="A new conversation">
        <h2>A new conversation</h2>
        <p class="muted">
          It gets up to {budget.toLocaleString()} bytes of notes.{" "}
          {next === null
            ? "There are none yet."
            : isSame
              ? "They are the same as above."
              : here && `${command} refresh gives these to this one too.`}
        </p>
        {next !== null && !isSame && <pre>{next}</pre>}
      </section>
    </>
  );
}
