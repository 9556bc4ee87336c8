import { type ChatMessage, type Reply, textOf } from "../scripted-model.ts";
import { explore, revise, type Scene, work } from "./scenes.ts";

export const REQUEST = "add a cache";

const OFF_SCRIPT: Reply = {
  text:
    "This model is scripted: it plays the tour and cannot answer anything else. `/plan review` opens the review. " +
    "For a real model, quit, run `npm start -- --no-tour` and type `/login`.",
};

const isApproval = (text: string) => text.startsWith("The owner approved");
const isChangeRequest = (text: string) => text.startsWith("The owner asks for changes");

/** The latest decision sets the scene. Before there is one, the opening request does. */
function currentScene(messages: ChatMessage[]): { cue: number; scene: Scene } {
  const said = messages.map(({ role, content }) => (role === "user" ? textOf(content) : ""));
  const decision = said.findLastIndex((text) => isApproval(text) || isChangeRequest(text));
  if (decision >= 0) {
    return { cue: decision, scene: isApproval(said[decision] ?? "") ? work() : revise(said.filter(isChangeRequest)) };
  }
  const request = said.findIndex((text) => text.includes(REQUEST));
  return { cue: request, scene: request >= 0 ? explore() : [] };
}

/** Depends on the conversation alone, so the tour keeps its place through an interruption, a fork or `/tree`. */
export function nextReply(messages: ChatMessage[]): Reply {
  const { cue, scene } = currentScene(messages);
  const isOwn = ({ role }: ChatMessage) => role === "assistant";
  const next = scene[messages.slice(cue + 1).filter(isOwn).length] ?? OFF_SCRIPT;
  const results = messages.slice(messages.findLastIndex(isOwn) + 1).map(({ content }) => textOf(content));
  const reply = typeof next === "function" ? next(results.join("\n")) : next;
  return reply.text ? { ...reply, text: `(scripted) ${reply.text}` } : reply;
}
