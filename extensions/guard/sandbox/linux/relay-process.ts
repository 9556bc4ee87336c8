// Runs in the sandbox's network, and outside its files and processes. It passes connections to and from Pi through Unix
// sockets, and decides nothing.
import { once } from "node:events";
import { connect, createServer, type Server } from "node:net";
import { createInterface } from "node:readline";
import { header, readHeader, splice } from "../streams.ts";
import { BROKER, PROXY } from "./own-addresses.ts";

const [toPi = "", fromPi = ""] = process.argv.slice(2);
const OPTIONS = { allowHalfOpen: true, noDelay: true };
/** By "host port". */
const standIns = new Map<string, Server>();

/** Each connection goes to Pi, with `label` and the port that it came from. */
async function listen(label: string, host: string, port: number): Promise<Server> {
  const server = createServer(OPTIONS, (socket) => {
    const pi = connect({ path: toPi, allowHalfOpen: true });
    pi.write(header(label, socket.remotePort ?? 0));
    splice(socket, pi);
  });
  await once(server.listen(port, host), "listening");
  return server.on("error", () => {});
}

/** False if a port was in use, by a job or as the near end of a connection. */
async function standInFor(wanted: string[]): Promise<boolean> {
  for (const [address, server] of standIns) {
    if (wanted.includes(address)) continue;
    server.close();
    standIns.delete(address);
  }
  let hasAll = true;
  for (const address of wanted.filter((each) => !standIns.has(each))) {
    const [host = "", port] = address.split(" ");
    try {
      standIns.set(address, await listen(address, host, Number(port)));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "EADDRINUSE") hasAll = false;
    }
  }
  return hasAll;
}

const inbound = createServer(OPTIONS, async (socket) => {
  const [host, port] = await readHeader(socket);
  if (port) splice(socket, connect({ ...OPTIONS, host, port: Number(port) }));
});
await once(inbound.listen(fromPi), "listening");
await Promise.all([listen("proxy", PROXY.host, PROXY.port), listen("broker", BROKER.host, BROKER.port)]);
process.stdout.write("\n");

for await (const line of createInterface({ input: process.stdin })) {
  process.stdout.write((await standInFor(JSON.parse(line))) ? "all\n" : "some\n");
}
process.exit();
