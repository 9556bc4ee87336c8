import { type FSWatcher, rmSync, watch } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import writeFileAtomic from "write-file-atomic";
import { z } from "zod";
import { readText } from "../../lib/fs/text-file.ts";
import type { Mount } from "../../lib/http/mount.ts";
import { ownLink } from "../../lib/http/own-link.ts";
import { ReadView } from "../../lib/http/read-view.ts";
import { identityOf, isAlive } from "../../lib/runtime/process.ts";
import type { Board } from "./board.ts";
import { isLive } from "./cards.ts";
import { boardRoutes } from "./routes.ts";

const TITLE = "Board";
/** While a tab is open. Neither another process's write nor its death sends an event here. */
const LOOK_MS = 400;
const ANSWER_MS = 3000;

const pageFile = z.object({ port: z.int().min(1).max(65535), holder: z.string(), token: z.string().regex(/^[\w-]+$/) });

type Served = z.output<typeof pageFile>;

/** The repository's one board page, which `page.json` leads to, whichever Pi serves it. */
export class BoardPage {
  readonly #board: Board;
  readonly #file: string;
  readonly #view: ReadView;
  /** What this Pi wrote to the file, while it serves the page. */
  #own: Served | undefined;
  #watcher: FSWatcher | undefined;
  #timer: NodeJS.Timeout | undefined;
  #seen = "";

  static async open(board: Board): Promise<BoardPage> {
    return new BoardPage(board, board.extension.project.repo);
  }

  private constructor(board: Board, repo: string) {
    const { cards, command, extension } = board;
    const { session, notices, server } = extension;
    this.#board = board;
    this.#file = join(session.agentDir, "belay", repo, "page.json");
    const routes = boardRoutes(cards, { command, repository: repo.replace(/-\w+$/, "") })
      // For another Pi's browser opener, which must not get the token on its command line.
      .get("/ticket", async (c) => {
        const { mount } = this.#view;
        mount?.expectOwner();
        return c.json({ ticket: mount?.ownerPresent === false ? (await server()).ticketFor(mount) : undefined });
      });
    const page = { dir: "board/page", title: TITLE };
    this.#view = new ReadView(extension, "board", page, routes, () => void notices.attempt(() => this.#follow()));
  }

  async open(): Promise<void> {
    const { extension } = this.#board;
    const { notices } = extension;
    const { url, ticket } = await this.reach();
    notices.notify(ownLink(this.#own ? TITLE : `${TITLE}, served by another Pi`, url));
    const server = await extension.server();
    if (this.#view.mount) await server.show(this.#view.mount);
    else if (ticket) await server.openBrowser(() => ticket);
  }

  /** Finds the page, or serves it where no other Pi does. */
  async reach(): Promise<{ url: string; ticket?: string }> {
    this.#board.extension.remote.assertLocalTurn();
    for (;;) {
      const found = this.#read();
      const isOthers = found && found.token !== this.#own?.token && isAlive(found.holder);
      const answer = isOthers && (await askForTicket(found));
      if (answer) return { url: urlOf(found), ...answer };
      const mount = await this.#view.serve();
      mount.expectOwner();
      if (this.#publish(mount, found)) return { url: mount.url };
      mount.close("stopped");
    }
  }

  /** Whichever Pi serves the page closes it when the file goes. Returns whether one did. */
  stop(): boolean {
    const found = this.#read();
    rmSync(this.#file, { force: true });
    this.#view.mount?.close("stopped");
    return found !== undefined && isAlive(found.holder);
  }

  /** Under the board's lock, so that of two Pis that start at once only one serves. */
  #publish(mount: Mount, replaced: Served | undefined): boolean {
    const { port, pathname } = new URL(mount.url);
    const own = { port: Number(port), holder: identityOf(process.pid) ?? "", token: pathname.split("/")[2] ?? "" };
    return this.#board.cards.transaction(() => {
      const { token } = this.#read() ?? {};
      if (token === own.token) return true;
      if (token !== replaced?.token) return false;
      writeFileAtomic.sync(this.#file, JSON.stringify(own), { mode: 0o600 });
      this.#own = own;
      this.#watcher?.close();
      const check = (): void => void (this.#read()?.token === own.token || mount.close("stopped"));
      this.#watcher = watch(this.#file, { persistent: false }, check).on("error", check);
      return true;
    });
  }

  #follow(): void {
    clearInterval(this.#timer);
    if (this.#view.hasTabs) this.#timer = setInterval(() => this.#look(), LOOK_MS).unref();
    if (this.#view.mount || !this.#own) return;
    this.#watcher?.close();
    if (this.#read()?.token === this.#own.token) rmSync(this.#file, { force: true });
    this.#own = undefined;
  }

  #look(): void {
    const { cards } = this.#board;
    let now: string;
    try {
      const holders = cards.inStage("doing", 200).map(({ holder }) => holder && [holder.name, isLive(holder)]);
      now = JSON.stringify([cards.version(), holders]);
    } catch (error) {
      // The page's own request then shows the failure.
      now = String(error);
    }
    if (now !== this.#seen) this.#view.send("changed", {});
    this.#seen = now;
  }

  /** A file that is not as it was written leads nowhere, and is replaced. */
  #read(): Served | undefined {
    try {
      return pageFile.parse(JSON.parse(readText(this.#file, 1024)));
    } catch {
      return undefined;
    }
  }
}

function urlOf({ port, token }: Served): string {
  return `http://127.0.0.1:${port}/board/${token}/`;
}

/** Nothing if the page does not answer, as when its Pi is suspended. Not `fetch`, which Pi may send through a proxy. */
function askForTicket(served: Served): Promise<{ ticket?: string } | undefined> {
  const url = new URL("ticket", urlOf(served));
  const answer = z.object({ ticket: z.string().startsWith(`${url.origin}/open/`).optional() });
  return new Promise((resolve) => {
    get(url, { agent: false, signal: AbortSignal.timeout(ANSWER_MS) }, async (response) => {
      const body = await json(response).catch(() => undefined);
      resolve(response.statusCode === 200 ? answer.safeParse(body).data : undefined);
    }).on("error", () => resolve(undefined));
  });
}
