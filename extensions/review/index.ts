import { defineExtension } from "../../lib/hub/define.ts";
import { renderDecision } from "../../lib/review/agent/message.ts";
import { lazy } from "../../lib/runtime/lazy.ts";
import { COMMENTS_MESSAGE } from "./entries.ts";
import type { DocumentReviews } from "./reviews.ts";

export default defineExtension({
  name: "review",
  about: "Reviews any document, or the agent's last answer, in the browser.",

  load(pi) {
    pi.registerMessageRenderer(COMMENTS_MESSAGE, renderDecision);
  },

  start(extension) {
    const command = extension.command("review", {
      description: "Comment on a document or an answer in a browser",
      usage: {
        "<file>": "review a Markdown or text file, or a document such as a PDF",
        last: "review the agent's last answer",
        "": "open the latest of these reviews again",
        check: "have a read-only subagent look for faults in it",
        "share [address]": "make a link for one reviewer",
        "share tunnel": "make one through a tunnel",
        "share resume": "serve the links again after a restart",
        unshare: "stop sharing and revoke every link",
      },
      run: async (argument) => (await reviews()).run(argument),
    });
    const reviews = lazy(
      async (): Promise<DocumentReviews> =>
        new (await import("./reviews.ts")).DocumentReviews(extension, command.name, await extension.reviews()),
    );
  },
});
