import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Activity, CommentView } from "../../review/view.ts";
import { Notice } from "../frame.tsx";
import { useAction } from "../use-action.ts";
import type { ReviewClient } from "./use-review.ts";

const LABELS: Record<Activity, string> = {
  working: "Agent working",
  waiting: "Agent waiting in the terminal",
  stopped: "Agent stopped",
  failed: "Agent stopped on an error",
};

/** What the agent is doing. Nothing is said of it while the page cannot know. */
export function AgentStatus({ client }: { client: ReviewClient }): JSX.Element | null {
  const { activity } = client.state.agent;
  if (!activity || !client.isLive) return null;
  const owesAnswer = client.state.agent.asked.length > 0;
  return (
    <span class={`activity one-line ${activity}`} role="status">
      {activity === "stopped" && !owesAnswer ? "Agent idle" : LABELS[activity]}
    </span>
  );
}

/** How the question in a thread stands, if one is open. */
export function questionStatus({ state, isLive }: ReviewClient, { id, resolved }: CommentView): string | undefined {
  const { activity, asked, toAsk, answering } = state.agent;
  if (!isLive || resolved) return undefined;
  if (toAsk.includes(id)) return "The agent gets this question when its turn ends.";
  if (!asked.includes(id)) return undefined;
  if (answering !== id)
    return `The agent stopped without answering here.${state.role === "owner" ? " The terminal has what it said." : ""}`;
  return activity === "waiting"
    ? "The agent is waiting for the owner in the terminal."
    : "The agent is working on an answer…";
}

export function CheckButton({ client }: { client: ReviewClient }): JSX.Element | null {
  const { canCheck, check } = client.state.agent;
  const { busy, failure, run } = useAction();
  if (!canCheck) return null;
  const isRunning = check?.state === "running";
  return (
    <button
      type="button"
      name="check"
      title={failure?.message ?? `Have a read-only subagent look for faults in the ${client.subject}`}
      disabled={busy || isRunning}
      onClick={() => run(() => client.send("check"))}
    >
      {isRunning ? "Checking…" : failure ? "Check again" : "Check"}
    </button>
  );
}

/** Tells the owner how a check ended that they saw running. */
export function CheckNotice({ client }: { client: ReviewClient }): JSX.Element | null {
  const { check } = client.state.agent;
  const [seen, setSeen] = useState(check?.state === "running" ? undefined : check?.at);
  if (!check || check.state === "running" || check.at === seen || client.state.role !== "owner") return null;
  const { state, found = 0, isProse } = check;
  const findings = found === 1 ? "one finding. Send it" : `${found} findings. Send each`;
  const outcome = isProse
    ? "The check has given its answer as one thread."
    : `The check has ${findings} to the agent, or dismiss it.`;
  return (
    <Notice tone={state === "failed" ? "warning" : found > 0 ? "info" : "good"}>
      {state === "failed" && "The check did not finish. The terminal says why."}
      {state === "done" && (found > 0 ? outcome : "The check found nothing new.")}
      <button type="button" class="quiet" onClick={() => setSeen(check.at)}>
        Close
      </button>
    </Notice>
  );
}
