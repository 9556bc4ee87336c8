// Runs in the sandbox's network, and outside its files and processes. It passes connections to and from Pi through Unix
// sockets, and decides nothing.
import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Server } from "node:net";
import { createInterface } from "node:readline";
import { header, readHeader, splice } from "../streams.ts";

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

async function standInFor(wanted: string[]): Promise<void> {
  for (const [address, server] of standIns) {
    if (wanted.includes(address)) continue;
    server.close();
    standIns.delete(address);
  }
  for (const address of wanted.filter((each) => !standIns.has(each))) {
    const [host = "", port] = address.split(" ");
    // A job may have that port already.
    const server = await listen(address, host, Number(port)).catch(() => undefined);
    if (server) standIns.set(address, server);
  }
}

const inbound = createServer(OPTIONS, async (socket) => {
  const [host, port] = await readHeader(socket);
  if (port) splice(socket, connect({ ...OPTIONS, host, port: Number(port) }));
});
await once(inbound.listen(fromPi), "listening");
const own = await Promise.all(["proxy", "broker"].map((label) => listen(label, "127.0.0.1", 0)));
process.stdout.write(`${own.map((server) => (server.address() as AddressInfo).port).join(" ")}\n`);

for await (const line of createInterface({ input: process.stdin })) {
  await standInFor(JSON.parse(line));
  process.stdout.write("\n");
}
process.exit();
