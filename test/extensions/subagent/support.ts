import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { checkout } from "../../../scripts/paths.js";
import { defer } from "../../support/cleanup.ts";
import { call, type Model } from "../../support/model.ts";
import { startPi } from "../../support/pi.ts";
import { until } from "../../support/wait.ts";

export type Pi = Awaited<ReturnType<typeof startPi>>;

export const entry = (name: string) => join(checkout, "extensions", name, "index.ts");
export const fixture = (name: string) => join(import.meta.dirname, "fixtures", `${name}.ts`);
export const delegate = (agent: string, task: string, more: object = {}) => call("subagent", { agent, task, ...more });
export const tasks = (agent: string, ...texts: string[]) => texts.map((task) => ({ agent, task }));
export const write = (path: string) => call("write", { path, content: "x" });
export const never = () => new Promise<string>(() => {});

/** A Pi with this extension alone, and whatever `args` adds. */
export function startAlone(options: Parameters<typeof startPi>[0] = {}) {
  return startPi({ packages: [], ...options, args: ["-e", entry("subagent"), ...(options.args ?? [])] });
}

export function put(path: string, content: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}

/** A step of the model that waits until the test lets it go. */
export function held<Answer>(answer: Answer) {
  const { promise, resolve } = Promise.withResolvers<Answer>();
  return { step: () => promise, release: () => resolve(answer) };
}

/** A zombie counts as gone: a container may have nobody to collect it. */
export function isRunning(pid: number): boolean {
  try {
    return !execFileSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" }).startsWith("Z");
  } catch {
    return false;
  }
}

/** The process ids that a test's command wrote to `file`. They do not outlive the test. */
export async function pidsIn(file: string): Promise<number[]> {
  const line = await until(() => existsSync(file) && readFileSync(file, "utf8").trim(), file);
  const pids = line.split(" ").map(Number);
  defer(() => pids.filter(isRunning).map((pid) => process.kill(pid, "SIGKILL")));
  return pids;
}

/** Stands before the scripted model and has every reply use 1,000 tokens. One that says CUT hits the output limit; STALL never ends. */
export async function meter(model: Model) {
  const keys: (string | undefined)[] = [];
  const server = createServer(async (request, response) => {
    keys.push(request.headers.authorization);
    const answer = await fetch(model.url, { method: "POST", body: await text(request) });
    const body = (await answer.text()).replace('"prompt_tokens":0', '"prompt_tokens":1000');
    response.writeHead(answer.status, { "content-type": "text/event-stream" });
    if (body.includes("STALL")) response.write(body.replace('"stop"', "null").replace("data: [DONE]", ""));
    else response.end(body.includes("CUT") ? body.replace('"stop"', '"length"') : body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  defer(() => server.close().closeAllConnections());
  return { keys, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1` };
}
