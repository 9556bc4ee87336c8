import type { JSX } from "preact";
import { FailureText } from "../../../lib/web/frame.tsx";
import { useFetched } from "../../../lib/web/use-fetched.ts";
import type { AgentList } from "../view.ts";

export function Definitions(): JSX.Element {
  const [list, failure] = useFetched<AgentList>("definitions");
  return (
    <main class="definitions">
      <div class="measure stack">
        <FailureText failure={failure} />
        {!list && !failure && <p class="muted">Loading…</p>}
        <Warnings warnings={list?.warnings ?? []} />
        {list?.agents.map((agent) => (
          <article key={agent.name} class="stack">
            <div class="row">
              <h2>{agent.name}</h2>
              <span class="badge">{agent.origin}</span>
              {agent.readOnly && <span class="badge good">read-only</span>}
            </div>
            <p>{agent.description}</p>
            <p class="muted">
              {agent.model} · {agent.tools.join(", ") || "no tools"}
            </p>
            <Warnings warnings={agent.warnings} />
            <details>
              <summary>
                <code>{agent.file}</code>
              </summary>
              <pre>{agent.prompt}</pre>
            </details>
          </article>
        ))}
        <p class="muted">
          To add an agent, put a Markdown file in <code>~/.pi/agent/agents/</code> or the project's{" "}
          <code>.pi/agents/</code>.
        </p>
      </div>
    </main>
  );
}

function Warnings({ warnings }: { warnings: string[] }): JSX.Element {
  return (
    <>
      {warnings.map((warning) => (
        <p key={warning} class="outcome warning">
          {warning}
        </p>
      ))}
    </>
  );
}
