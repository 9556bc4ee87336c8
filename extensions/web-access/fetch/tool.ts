import type { AgentToolResult } from "@earendil-works/pi-coding-agent";
import type { Converted } from "../../../lib/documents/convert.ts";
import { LIMITS } from "../../../lib/documents/limits.ts";
import type { Services } from "../../../lib/hub/services.ts";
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
  services: Services,
  provenance: Provenance,
): (input: FetchArguments, signal?: AbortSignal) => Promise<Result> {
  /** For `start` and `find`, by the URL that was asked for. Least recently read first. */
  const kept = new Map<string, Page>();
  // Downloads run side by side. Conversions do not, so that their memory limit holds for a batch of calls too.
  const inTurn = serial();

  function quote(url: URL, text: string): string {
    // Where the redirects ended is shown to the model too.
    provenance.given([url.href, ...linksIn(text, url)]);
    return outsideBlock(url.href, text);
  }

  function keep(asked: URL, page: Page): void {
    kept.delete(asked.href);
    kept.set(asked.href, page);
    let chars = 0;
    for (const [old, { markdown }] of [...kept].reverse()) {
      chars += markdown.length;
      if (chars > LIMITS.markdownChars) kept.delete(old);
    }
  }

  function show(asked: URL, page: Page, { start, find }: FetchArguments): Result {
    keep(asked, page);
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
    const settings = await services.config.settings();
    const asked = targetOf(input.url, settings["fetch.allowPrivateHosts"]);
    const known = input.start || input.find ? kept.get(asked.href) : undefined;
    if (known) return show(asked, known, input);

    if (!provenance.vouchesFor(asked)) provenance.sent(asked.href);
    const got = await download(asked, { settings, signal, checkRedirect: redirectCheck(asked, provenance, settings) });
    const content = await inTurn(() => contentOf(asked, got, quote, signal));
    if ("markdown" in content) return show(asked, { ...content, url: got.url }, input);
    return {
      content: [{ type: "text", text: quote(got.url, "The image that follows.") }, content],
      details: { summary: content.mimeType },
    };
  };
}
