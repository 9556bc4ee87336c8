import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { client, PLAN, startReview } from "../../extensions/plan/review.ts";
import { call } from "../../support/model.ts";
import { until } from "../../support/wait.ts";

export const reply = (comment, text) => call("plan", { action: "reply", comment, text });

export async function opened(pi, command, mount) {
  const from = pi.events.length;
  await pi.prompt(command);
  return client(await pi.url(new RegExp(`/${mount}/`), from));
}

/** One Pi with a plan, a diff and a document in review. `on` places a comment on the words "five minutes" in each. */
export async function startAll(options = {}) {
  const { pi, owner } = await startReview(options);
  writeFileSync(join(pi.cwd, "notes.md"), PLAN);
  const line = PLAN.split("\n").findIndex((one) => one.includes("five minutes")) + 1;
  const subjects = {
    plan: { ...owner, on: { quote: "five minutes" }, check: "/plan check" },
    diff: { ...(await opened(pi, "/diff", "worktree")), on: { path: "notes.md", start: line }, check: "/diff check" },
    document: {
      ...(await opened(pi, "/review notes.md", "review")),
      on: { quote: "five minutes" },
      check: "/review check",
    },
  };
  return { pi, line, ...subjects, all: Object.entries(subjects) };
}

/** Starts a turn that lasts until the returned function is called. */
export async function keepBusy(pi) {
  const { promise, resolve } = Promise.withResolvers();
  const before = pi.model.requests.length;
  pi.model.steps.push(() => promise);
  await pi.send({ type: "prompt", message: "work" });
  await until(() => pi.model.requests.length > before);
  return () => resolve("done");
}

/** Lets the scripted model take images. */
export function withVision(agentDir, more = []) {
  const file = join(agentDir, "models.json");
  const models = JSON.parse(readFileSync(file, "utf8"));
  const { scripted } = models.providers;
  scripted.models = [...scripted.models, ...more].map((model) => ({ ...model, input: ["text", "image"] }));
  writeFileSync(file, JSON.stringify(models));
}
