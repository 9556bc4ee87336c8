import { once } from "node:events";
import { type AddressInfo, createServer, type Server, type Socket } from "node:net";

/** How the shim's further connections begin. They carry a ticket, and their sender may have ended already. */
const STREAM = "3\0stream\0";

export interface EndpointUse {
  proxy(socket: Socket): void;
  broker(socket: Socket): void;
  /** The command's TCP connections, each as "<local port> <remote port>". */
  connections(): Promise<string[]>;
}

/**
 * One command's ports for the proxy and the broker. Any account on the machine can connect to a loopback port, and so
 * can a job whose profile is older than the port. So a connection counts only if one of the command's processes holds it.
 */
export class Endpoints {
  readonly #use: EndpointUse;
  readonly #proxy = this.#server(async (socket) => {
    if (await this.#isCommands(socket)) this.#use.proxy(socket);
    else socket.destroy();
  });
  readonly #broker = this.#server(async (socket) => {
    await once(socket, "readable");
    const start: Buffer | null = socket.read();
    if (start) socket.unshift(start);
    if (start?.toString("latin1").startsWith(STREAM) || (await this.#isCommands(socket))) this.#use.broker(socket);
    else socket.destroy();
  });
  readonly #sockets = new Set<Socket>();
  #looking: Promise<unknown> = Promise.resolve();
  #nextLook: Promise<string[]> | undefined;

  constructor(use: EndpointUse) {
    this.#use = use;
  }

  async open(): Promise<{ proxy: number; broker: number }> {
    const listen = async (server: Server): Promise<number> => {
      await once(server.listen(0, "127.0.0.1"), "listening");
      return (server.address() as AddressInfo).port;
    };
    return { proxy: await listen(this.#proxy), broker: await listen(this.#broker) };
  }

  close(): void {
    for (const server of [this.#proxy, this.#broker]) server.close();
    for (const socket of this.#sockets) socket.destroy();
  }

  #server(accept: (socket: Socket) => Promise<void>): Server {
    const server = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
      this.#sockets.add(socket.on("error", () => {}).once("close", () => this.#sockets.delete(socket)));
      accept(socket).catch(() => socket.destroy());
    });
    return server.on("error", () => {}).unref();
  }

  /** An install opens many connections at once. Those that arrive during one look share the next. */
  async #isCommands({ remotePort, localPort }: Socket): Promise<boolean> {
    this.#nextLook ??= this.#looking.then(() => {
      this.#nextLook = undefined;
      return this.#use.connections();
    });
    this.#looking = this.#nextLook.catch(() => {});
    return (await this.#nextLook).includes(`${remotePort} ${localPort}`);
  }
}
