import { watch } from "../../../extensions/guard/watch.ts";
import { defineExtension } from "../../../lib/hub/define.ts";

export default defineExtension({
  name: "guard",
  start(extension) {
    const forms = Object.entries(watch(extension));
    extension.hub.rules.push(
      async () => (action) =>
        JSON.stringify(action.input).includes(".ssh")
          ? { kind: "deny", reason: "credentials", flag: "credential" }
          : undefined,
    );
    extension.command("guard", {
      description: "guard",
      usage: {},
      run: async (argument) => {
        const [word, rest = ""] = argument.split(/\s+(.*)/s);
        await forms.find(([form]) => form.split(" ")[0] === word)?.[1].run(rest);
      },
    });
  },
});
