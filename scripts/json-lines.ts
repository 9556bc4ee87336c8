import type { Readable } from "node:stream";

/** Hands over each record of Pi's RPC output. Not readline: that also splits on U+2028, which JSON leaves as it is. */
export function onJsonLines<Event>(stream: Readable, receive: (event: Event) => void): void {
  let unfinished = "";
  stream.setEncoding("utf8").on("data", (text) => {
    const lines = `${unfinished}${text}`.split("\n");
    unfinished = lines.pop() ?? "";
    for (const line of lines) if (line) receive(JSON.parse(line));
  });
}
