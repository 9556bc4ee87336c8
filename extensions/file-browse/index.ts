import { defineExtension } from "../../lib/hub/define.ts";
import { lazy } from "../../lib/runtime/lazy.ts";

export default defineExtension({
  name: "file-browse",
  about: "The working tree in a browser, live.",

  start(extension) {
    const command = extension.command("browse", {
      description: "See the working tree in a browser, live",
      usage: { "": "open the files", "<path>[:line]": "open them at a file or folder, or at page.md#heading" },
      page: { title: "Files", url: async () => (await browser()).view.url() },
      run: async (argument) => (await browser()).open(argument),
    });
    const browser = lazy(async () => new (await import("./browser.ts")).FileBrowser(extension, command.name));
    extension.offers.files = {
      has: async (typed) => (await import("./target.ts")).canShow(extension.session.ctx.cwd, typed),
      url: async (typed) => (await browser()).url(typed),
    };
  },
});
