import type { Settings } from "../config/settings.ts";
import { Problem } from "../input/problem.ts";
import { serial } from "../runtime/serial.ts";
import type { Site } from "./envelope.ts";
import { hostOf, type Listener, listen } from "./listener.ts";
import { Mount, type MountOptions, newToken } from "./mount.ts";
import { assetName, pageAsset } from "./pages.ts";
import { ownAddress, Share } from "./share.ts";
import type { UsedPorts } from "./used-ports.ts";

const TICKET_MS = 5 * 60_000;

export interface ServerHost {
  settings(): Promise<Settings>;
  notify(message: string, level: "error"): void;
  /** A request waits for this, so that no route runs between two sessions. */
  settled?(): Promise<void>;
  /** The owner posted from a page, so they are at the computer. */
  ownerActed?(): void;
  /** The port that each setting of 0 last got. It outlives the server. */
  lastPorts?: Map<string, number>;
  usedPorts?: UsedPorts;
}

/** The one server. It binds 127.0.0.1 for its first mount and closes with its last. */
export class Server {
  readonly #host: ServerHost;
  readonly #mounts = new Set<Mount>();
  readonly #shares = new Map<Mount, Share>();
  readonly #tickets = new Map<string, { mount: Mount; expires: number }>();
  #listener: Listener | undefined;
  /** Opening a socket takes a moment, and two callers must not each open one. */
  readonly #inTurn = serial();

  constructor(host: ServerHost) {
    this.#host = host;
  }

  get mounts(): Mount[] {
    return [...this.#mounts];
  }

  mount(options: MountOptions): Promise<Mount> {
    return this.#inTurn(async () => {
      const port = (await this.#host.settings())["serve.port"];
      const site = {
        ...this.#site("owner", () => this.mounts),
        redeem: (ticket: string) => this.#redeem(ticket),
      };
      this.#listener ??= await this.#listen("127.0.0.1", port, "serve.port", site);
      const mount = new Mount(options, {
        origin: this.#listener.origin,
        report: (error) => this.#host.notify(`The ${options.name} page failed: ${error.message}`, "error"),
        release: () => this.#release(mount),
        ownerActed: () => this.#host.ownerActed?.(),
        settled: async () => this.#host.settled?.(),
      });
      this.#mounts.add(mount);
      return mount;
    });
  }

  /** Opens the mount in the person's browser, unless a tab has it already. It never waits for the opener. */
  async show(mount: Mount, fragment = ""): Promise<void> {
    mount.expectOwner();
    if (!mount.ownerPresent) await this.openBrowser(() => this.ticketFor(mount) + fragment);
  }

  /** A URL that leads to the mount once. Other users can read a command line, so the opener gets no more. */
  ticketFor(mount: Mount): string {
    const ticket = newToken();
    for (const [old, { expires }] of this.#tickets) if (expires < Date.now()) this.#tickets.delete(old);
    this.#tickets.set(ticket, { mount, expires: Date.now() + TICKET_MS });
    return new URL(`/open/${ticket}`, mount.url).href;
  }

  async openBrowser(ticket: () => string | Promise<string>): Promise<void> {
    if (!(await this.#host.settings())["serve.openBrowser"]) return;
    const { default: open } = await import("open");
    // The URL has been printed, so an absent or failing opener is not reported.
    open(await ticket()).then(
      (opener) => opener.on("error", () => {}),
      () => {},
    );
  }

  shareOf(mount: Mount): Share | undefined {
    return this.#shares.get(mount);
  }

  /** Turns sharing on for `mount`, or returns the share that is on at that address. */
  share(mount: Mount, typed: string): Promise<Share> {
    return this.#inTurn(async () => {
      const address = ownAddress(typed);
      const current = this.#shares.get(mount);
      if (current?.address === address) return current;
      if (current)
        throw new Problem(409, `This review is shared on ${current.address}. Stop sharing first to move it.`);

      const settings = await this.#host.settings();
      const tunnel = settings["share.publicUrl"] ? new URL(settings["share.publicUrl"]) : undefined;
      const listener = await this.#listen(address, settings["share.port"], "share.port", {
        ...this.#site("reviewer", () => [mount]),
        hosts: [hostOf(address), ...(tunnel ? [tunnel.hostname] : [])],
        publicOrigin: tunnel?.origin,
      });
      if (mount.closed) {
        listener.close();
        throw new Problem(404, "This review has ended.");
      }
      const share = new Share(mount, address, listener, tunnel?.origin);
      this.#shares.set(mount, share);
      return share;
    });
  }

  unshare(mount: Mount): void {
    this.#shares.get(mount)?.stop();
    this.#shares.delete(mount);
  }

  /** Has every open page fetch its state again. */
  refresh(): void {
    for (const mount of this.#mounts) mount.streams.send("ready", {});
  }

  close(): Promise<void> {
    return this.#inTurn(async () => {
      for (const mount of this.#mounts) mount.close("shutdown");
    });
  }

  /** Where any port will do, the last one comes first: a browser keeps a page's drafts under its port. */
  async #listen(address: string, port: number, setting: string, site: Site): Promise<Listener> {
    const { lastPorts, usedPorts } = this.#host;
    const on = (wanted: number): Promise<Listener> => listen(address, wanted, setting, site);
    const last = port === 0 && lastPorts?.get(setting);
    const listener = await (last ? on(last).catch(() => on(0)) : on(port));
    const taken = Number(new URL(listener.origin).port);
    if (port === 0 && usedPorts?.wasUsedBy("jobs", taken)) {
      listener.close();
      lastPorts?.delete(setting);
      return this.#listen(address, port, setting, site);
    }
    if (port === 0) lastPorts?.set(setting, taken);
    try {
      usedPorts?.note("pages", taken);
    } catch {
      // A page has to open on a full disk too.
    }
    return listener;
  }

  #site(role: Site["role"], mounts: () => Mount[]): Site {
    const asset = async (file: string): Promise<Response | undefined> => {
      const [wanted, extension = ""] = file.split(/\.(.*)/);
      const mount = mounts().find(({ name, page }) => page && assetName(name, page) === wanted);
      return mount?.page && pageAsset(mount.page, extension);
    };
    return { role, hosts: [], mounts, asset, redeem: () => undefined };
  }

  #redeem(ticket: string): string | undefined {
    const found = this.#tickets.get(ticket);
    this.#tickets.delete(ticket);
    return found && found.expires > Date.now() ? new URL(found.mount.url).pathname : undefined;
  }

  #release(mount: Mount): void {
    this.unshare(mount);
    this.#mounts.delete(mount);
    for (const [ticket, issued] of this.#tickets) if (issued.mount === mount) this.#tickets.delete(ticket);
    if (this.#mounts.size > 0) return;
    this.#listener?.close();
    this.#listener = undefined;
  }
}
