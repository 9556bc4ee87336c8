import { createBashToolDefinition } from "@earendil-works/pi-coding-agent";
import { defineExtension } from "../../lib/hub/define.ts";
import { GRANTS, grantsIn } from "./grants.ts";
import { type Subcommand, watch } from "./watch.ts";

export default defineExtension({
  name: "guard",

  start(extension) {
    const { hub } = extension;
    const guard = hub.lazy(
      async () => new (await hub.load(() => import("./guard.ts"))).Guard(extension, (await hub.root()).repo),
    );
    const shell = async () => (await guard()).shell();
    const command = () => hub.load(() => import("./command.ts"));

    hub.rules.push(async (tool, id) => {
      const { fileLock, rule } = await guard();
      await fileLock.beginCall(tool, id);
      return rule;
    });
    hub.bequests.set(GRANTS, () => grantsIn(hub));
    hub.offers.guard = {
      hidden: async () => {
        const { places } = (await guard()).policy(await hub.settings());
        return (path) => places.isHidden(path);
      },
    };
    hub.offers.sandbox = {
      place: async ({ id, script }, allowed) => (await shell()).place(id, script, allowed),
      check: async () => (await command()).checkSandbox(await guard(), hub),
      launcher: async (program, writable) => (await shell()).launcher(program, writable),
    };

    // Pi's own tool with another way to run, so that the sandbox gets the command after every extension has seen it.
    const confines = extension.replaceBuiltIn({
      ...createBashToolDefinition(hub.ctx.cwd),
      execute: async (...call) => (await shell()).execute(...call),
    });
    if (!confines)
      hub.notify("Another package provides the bash tool, so the guard cannot confine its commands.", "warning");

    if (!["linux", "darwin"].includes(process.platform) && !hub.inherited.subagent) {
      void hub.attempt(async () => (await command()).warnOfNoSandbox(hub));
    }

    const record = watch(extension);
    const subcommands: Record<string, Subcommand> = {
      ...record.subcommands,
      status: {
        what: "show the level, the sandbox and the lists",
        run: async () => (await command()).status(await guard(), hub),
      },
      "why <command>": {
        what: "explain the verdict on a shell command",
        run: async (rest) => (await command()).why(rest, await guard(), hub),
      },
    };
    const { name } = extension.command("guard", {
      description: "See what the agent did and may do",
      usage: Object.fromEntries(Object.entries(subcommands).map(([form, { what }]) => [form, what])),
      page: { title: "Guard", url: async () => (await record.page()).url() },
      run: async (argument) => {
        const [word = ""] = argument.split(/\s/);
        const found = Object.entries(subcommands).find(([form]) => form.split(" ")[0] === word);
        if (word === "off")
          throw new Error('To turn it off, put { "disabled": ["guard"] } in your belay.json and /reload.');
        if (!found) throw new Error(`There is no ${name} ${word}. See ${name} help.`);
        await found[1].run(argument.slice(word.length).trim());
      },
    });
  },
});
