import { startIn } from "./support.ts";

/** A Pi whose person confirms, and picks from `answers` in order. Once those run out they dismiss the question. */
export async function startAnswering(repo, answers = [], options = {}) {
  const asked = [];
  const onDialog = ({ method, title, message, options: choices }) => {
    asked.push([title, message].filter(Boolean).join("\n"));
    const answer = answers.shift();
    if (method === "confirm") return { confirmed: answer !== "No" };
    return answer ? { value: choices.find((choice) => choice.startsWith(answer)) } : { cancelled: true };
  };
  return { ...(await startIn(repo, { onDialog, ...options })), asked };
}
