import { parentPort } from "node:worker_threads";
import hljs from "highlight.js";

parentPort?.on("message", ({ texts, names }: { texts: string[]; names: string[] }) => {
  const language = names.find((name) => hljs.getLanguage(name));
  parentPort?.postMessage(
    language && texts.map((text) => hljs.highlight(text, { language, ignoreIllegals: true }).value),
  );
});
parentPort?.postMessage("ready");
