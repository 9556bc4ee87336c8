import type { Socket } from "node:net";

const MAX_HEADER_BYTES = 4 * 1024 * 1024;

/** Joins two sockets that allow half-open connections. */
export function splice(one: Socket, other: Socket): void {
  for (const [from, to] of [
    [one, other],
    [other, one],
  ] as const) {
    from.on("error", () => to.destroy());
    from.on("close", () => to.end(() => to.destroy()));
    from.pipe(to);
  }
}

/** A count and that many fields, each ended by a zero byte. A shell can write this with `printf`. */
export function header(...fields: (string | number)[]): string {
  return [fields.length, ...fields].map((field) => `${field}\0`).join("");
}

/** Leaves the socket paused at what follows. Gives no fields if it closes first. */
export function readHeader(socket: Socket): Promise<string[]> {
  return new Promise((resolve) => {
    const fields: string[] = [];
    let rest = Buffer.alloc(0);
    let size = 0;
    const take = (data: Buffer): void => {
      size += data.length;
      rest = Buffer.concat([rest, data]);
      for (let end = rest.indexOf(0); end >= 0; end = rest.indexOf(0)) {
        fields.push(rest.toString("utf8", 0, end));
        rest = rest.subarray(end + 1);
        if (fields.length <= Number(fields[0])) continue;
        socket.pause().off("data", take);
        if (rest.length > 0) socket.unshift(rest);
        resolve(fields.slice(1));
        return;
      }
      if (size > MAX_HEADER_BYTES) socket.destroy();
    };
    socket.on("data", take).on("error", () => {});
    socket.once("close", () => resolve([])).resume();
  });
}
