import type { AgentToolResult } from "@earendil-works/pi-coding-agent";
import type { Config } from "../../../lib/config/config.ts";
import { DocumentCache } from "../../../lib/documents/cache.ts";
import type { Converted } from "../../../lib/documents/convert.ts";
import { serial } from "../../../lib/runtime/serial.ts";
import { count, outsideBlock } from "../../../lib/text/format.ts";
import { pageOf } from "../../../lib/text/paging.ts";
import { linksIn } from "../links.ts";
import type { Provenance } from "../provenance.ts";
import type { Summary } from "../terminal.ts";
import { redirectCheck } from "./consent.ts";
import { contentOf } from "./content.ts";
import { download } from "./download.ts";
import { targetOf } from "./target.ts";

export interface FetchArguments {
  url: string;
  start?: number;
  find?: string;
}

type Result = AgentToolResult<Summary>;
type Page = Converted & { url: URL };

export function makeFetch(
  config: Config,
  provenance: Provenance,
): (input: FetchArguments, signal?: AbortSignal) => Promise<Result> {
  /** For `start` and `find`, by the URL that was asked for. */
  const cache = new DocumentCache<Page>();
  // Downloads run side by side. Conversions do not, so that their memory limit holds for a batch of calls too.
  const inTurn = serial();

  function quote(url: URL, text: string): string {
    // The final URL, after redirects, is shown to the model too.
    provenance.noteGiven([url.href, ...linksIn(text, url)]);
    return outsideBlock(url.href, text);
  }

  function show(asked: URL, page: Page, { start, find }: FetchArguments): Result {
    cache.set(asked.href, page);
    const { url, title, markdown, format, warning } = page;
    const next = (at: number): string => `web_fetch ${JSON.stringify({ url: asked.href, start: at })}`;
    const { text, note } = pageOf(markdown, { start, find }, next);
    const block = quote(url, title ? `Title: ${title}\n\n${text}` : text);
    const parts = [block, markdown.trim() === "" && "The page is empty.", warning, note];
    return {
      content: [{ type: "text", text: parts.filter(Boolean).join("\n") }],
      details: { summary: [title, format, count(text.length, "character")].filter(Boolean).join(" · ") },
    };
  }

  return async (input, signal) => {
    const settings = await config.settings();
    const asked = targetOf(input.url, settings["fetch.allowPrivateHosts"]);
    const cached = input.start || input.find ? cache.get(asked.href) : undefined;
    if (cached) return show(asked, cached, input);

    if (!provenance.wasProvided(asked)) provenance.noteSent(asked.href);
    const response = await download(asked, {
      settings,
      signal,
      checkRedirect: redirectCheck(asked, provenance, settings),
    });
    const content = await inTurn(() => contentOf(asked, response, quote, signal));
    if ("markdown" in content) return show(asked, { ...content, url: response.url }, input);
    return {
      content: [{ type: "text", text: quote(response.url, "The image that follows.") }, content],
      details: { summary: content.mimeType },
    };
  };
}
