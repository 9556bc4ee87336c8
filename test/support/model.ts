import { type Call, type ChatRequest, serveModel, textOf } from "../../scripts/scripted-model.ts";
import { defer } from "./cleanup.ts";

export { call, textOf } from "../../scripts/scripted-model.ts";

export interface ModelRequest {
  /** When it arrived, by `performance.now()`. */
  at: number;
  body: ChatRequest;
  system: string;
  tools: string[];
  toolResults: string[];
  userMessages: string[];
}

type Answer = string | Call | Call[];

/** One answer of the model: a text, a call, several calls at once, or a function that picks one of those. */
export type Step = Answer | ((request: ModelRequest) => Answer | Promise<Answer>);

interface Script {
  steps: Step[];
  requests: ModelRequest[];
}

export type Model = Awaited<ReturnType<typeof startModel>>;

function describe(body: ChatRequest): ModelRequest {
  const from = (...roles: string[]) =>
    body.messages.filter(({ role }) => roles.includes(role)).map(({ content }) => textOf(content));
  return {
    at: performance.now(),
    body,
    system: from("system", "developer").join("\n"),
    tools: body.tools?.map((tool) => tool.function.name) ?? [],
    toolResults: from("tool"),
    userMessages: from("user"),
  };
}

/** A model that plays its `steps` in order, answers "done" when they run out, and keeps its `requests`. */
export async function startModel() {
  const main: Script = { steps: [], requests: [] };
  const children: { marker: string; script: Script }[] = [];
  const server = await serveModel(async (body) => {
    const request = describe(body);
    const child = children.find(({ marker }) => request.userMessages.some((text) => text.includes(marker)));
    const { steps, requests } = child?.script ?? main;
    requests.push(request);
    const step = steps.shift() ?? "done";
    const answer = typeof step === "function" ? await step(request) : step;
    return typeof answer === "string" ? { text: answer } : { calls: [answer].flat() };
  });
  defer(server.close);
  return {
    ...server,
    ...main,
    /** A separate script for every conversation that has `marker` in a user message. */
    child(marker: string, steps: Step[]): Script {
      const script = { steps: [...steps], requests: [] };
      children.push({ marker, script });
      return script;
    },
  };
}
