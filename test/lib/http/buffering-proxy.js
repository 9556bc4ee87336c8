import { once } from "node:events";
import { createServer, request } from "node:http";
import { buffer } from "node:stream/consumers";

/** A reverse proxy on loopback that passes nothing on until the answer is whole, and never tells that a client left. */
export async function bufferingProxy(target, port = 0) {
  const proxy = createServer((incoming, outgoing) => {
    const fail = () => outgoing.writeHead(502, { "content-type": "text/html" }).end("<h1>Bad gateway</h1>");
    const options = { method: incoming.method, headers: incoming.headers, agent: false };
    const onward = request(target() + incoming.url, options, (answer) =>
      buffer(answer).then((body) => outgoing.writeHead(answer.statusCode, answer.headers).end(body), fail),
    );
    incoming.pipe(onward.on("error", () => onward.res || fail()));
  });
  await once(proxy.listen(port, "127.0.0.1"), "listening");
  return proxy;
}
