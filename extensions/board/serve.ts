import { type FSWatcher, rmSync, watch } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import writeFileAtomic from "write-file-atomic";
import * as z from "zod";
import { readJsonFile } from "../../lib/fs/json-file.ts";
import type { Mount } from "../../lib/http/mount.ts";
import { ownLink } from "../../lib/http/own-link.ts";
import { ReadView, type ViewServices } from "../../lib/http/read-view.ts";
import type { Needs } from "../../lib/hub/extension.ts";
import { identityOf, isAlive } from "../../lib/runtime/process.ts";
import { type Cards, isRunning } from "./cards.ts";
import { boardRoutes } from "./routes.ts";

const TITLE = "Board";
/** The database is polled while a tab is open, since another process's write or death sends no event. */
const POLL_MS = 400;
const TICKET_TIMEOUT_MS = 3000;

const pageFile = z.object({ port: z.int().min(1).max(65535), holder: z.string(), token: z.string().regex(/^[\w-]+$/) });

type PageRecord = z.output<typeof pageFile>;

/** The repository's one board page. `page.json` says which Pi serves it. */
export class BoardPage {
  readonly #services: ViewServices;
  readonly #cards: Cards;
  readonly #file: string;
  readonly #view: ReadView;
  /** What this Pi wrote to the file, while it serves the page. */
  #own: PageRecord | undefined;
  #watcher: FSWatcher | undefined;
  #timer: NodeJS.Timeout | undefined;
  #lastState = "";

  constructor(services: ViewServices & Needs<"project">, cards: Cards, command: string) {
    const { project, notices, server } = services;
    this.#services = services;
    this.#cards = cards;
    this.#file = join(project.stateDir, "page.json");
    const routes = boardRoutes(cards, { command, repository: project.repo.replace(/-\w+$/, "") })
      // For another Pi's browser opener, which must not get the token on its command line.
      .get("/ticket", async (c) => {
        const { mount } = this.#view;
        mount?.expectOwner();
        return c.json({ ticket: mount?.ownerPresent === false ? (await server()).ticketFor(mount) : undefined });
      });
    const page = { dir: "board/page", title: TITLE };
    this.#view = new ReadView(services, "board", page, routes, () => void notices.attempt(() => this.#onPresence()));
  }

  async open(): Promise<void> {
    const { url, ticket } = await this.findOrServe();
    this.#services.notices.notify(ownLink(this.#own ? TITLE : `${TITLE}, served by another Pi`, url));
    const server = await this.#services.server();
    if (this.#view.mount) await server.show(this.#view.mount);
    else if (ticket) await server.openBrowser(() => ticket);
  }

  /** Finds the page, or serves it where no other Pi does. */
  async findOrServe(): Promise<{ url: string; ticket?: string }> {
    this.#services.remote.assertLocalTurn();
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

  /** Deletes `page.json`, on which the Pi that serves the page closes it. Returns whether one was serving it. */
  stop(): boolean {
    const found = this.#read();
    rmSync(this.#file, { force: true });
    this.#view.mount?.close("stopped");
    return found !== undefined && isAlive(found.holder);
  }

  /** Under the board's lock, so that of two Pis that start at once only one serves. */
  #publish(mount: Mount, replaced: PageRecord | undefined): boolean {
    const { port, pathname } = new URL(mount.url);
    const own = { port: Number(port), holder: identityOf(process.pid) ?? "", token: pathname.split("/")[2] ?? "" };
    return this.#cards.transaction(() => {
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

  #onPresence(): void {
    clearInterval(this.#timer);
    if (this.#view.hasTabs) this.#timer = setInterval(() => this.#poll(), POLL_MS).unref();
    if (this.#view.mount || !this.#own) return;
    this.#watcher?.close();
    if (this.#read()?.token === this.#own.token) rmSync(this.#file, { force: true });
    this.#own = undefined;
  }

  #poll(): void {
    let state: string;
    try {
      const holders = this.#cards.inStage("doing", 200).map(({ holder }) => holder && [holder.name, isRunning(holder)]);
      state = JSON.stringify([this.#cards.version(), holders]);
    } catch (error) {
      // The page's own request then shows the failure.
      state = String(error);
    }
    if (state !== this.#lastState) this.#view.send("changed", {});
    this.#lastState = state;
  }

  /** An invalid file counts as missing, and gets replaced. */
  #read(): PageRecord | undefined {
    return pageFile.safeParse(readJsonFile(this.#file, 1024)).data;
  }
}

function urlOf({ port, token }: PageRecord): string {
  return `http://127.0.0.1:${port}/board/${token}/`;
}

/** Undefined if the page does not answer, as when its Pi is suspended. Avoids `fetch`, which Pi may proxy. */
function askForTicket(served: PageRecord): Promise<{ ticket?: string } | undefined> {
  const url = new URL("ticket", urlOf(served));
  const answer = z.object({ ticket: z.string().startsWith(`${url.origin}/open/`).optional() });
  return new Promise((resolve) => {
    get(url, { agent: false, signal: AbortSignal.timeout(TICKET_TIMEOUT_MS) }, async (response) => {
      const body = await json(response).catch(() => undefined);
      resolve(response.statusCode === 200 ? answer.safeParse(body).data : undefined);
    }).on("error", () => resolve(undefined));
  });
}
