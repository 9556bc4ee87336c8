import { defer } from "./cleanup.ts";
import { until } from "./wait.ts";

/** A review's routes as one token reaches them. */
export function client(url) {
  const answer = async (response) => ({ status: response.status, ...(await response.json()) });
  return {
    url,
    state: async () => (await fetch(`${url}state`)).json(),
    get: async (route) => answer(await fetch(url + route)),
    post: async (route, body = {}) =>
      answer(
        await fetch(url + route, {
          method: "POST",
          headers: { "content-type": "application/json" },
          body: JSON.stringify(body),
        }),
      ),
    async link(fields = {}) {
      const { id, url } = await this.post("share", { address: "127.0.0.1", ...fields });
      return { ...client(url), id };
    },
    async stream() {
      const stop = new AbortController();
      defer(() => stop.abort());
      const response = await fetch(`${url}events`, { signal: stop.signal });
      const stream = { status: response.status, text: "", ended: false, close: () => stop.abort() };
      const read = async () => {
        for await (const text of response.body.pipeThrough(new TextDecoderStream())) stream.text += text;
      };
      read()
        .catch(() => {})
        .finally(() => Object.assign(stream, { ended: true }));
      return stream;
    },
  };
}

export const isClosed = (url) =>
  until(
    () =>
      fetch(url).then(
        () => false,
        () => true,
      ),
    `${url} to close`,
  );
