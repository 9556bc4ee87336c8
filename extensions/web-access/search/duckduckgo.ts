import { parseHtml, selectAll } from "../../../lib/documents/html/dom.ts";
import { checkStatus, Failure, type Hit, notUnderstood, type Provider, request, withoutBangs } from "./provider.ts";

/** A block lasts from 7 to 30 minutes. */
const REST_SECONDS = 600;

export function duckduckgo(url: string): Provider {
  return async ({ query, signal }) => {
    const reply = await request(url, { headers: { Accept: "text/html" }, signal }, { q: withoutBangs(query) });
    const document = parseHtml(reply.text);
    // By elements and not by words, which a result about captchas has too.
    if (reply.status === 202 || document.querySelector("form#challenge-form, [class^=anomaly-modal__]")) {
      throw new Failure("blocked by a check for robots", { restSeconds: REST_SECONDS });
    }
    checkStatus(reply);
    const hits = selectAll(document, ".result:not(.result--ad)").flatMap(hitOf);
    if (hits.length > 0 || document.querySelector(".no-results__message, .no-results, .result--no-result")) return hits;
    throw notUnderstood();
  };
}

function hitOf(result: Element): Hit | [] {
  const link = result.querySelector("a.result__a");
  if (!link) return [];
  const href = link.getAttribute("href") ?? "";
  const wrapper = URL.parse(href, "https://duckduckgo.com");
  const target = wrapper?.host === "duckduckgo.com" ? wrapper.searchParams.get("uddg") : undefined;
  return {
    url: target ?? href,
    title: link.textContent,
    snippet: result.querySelector(".result__snippet")?.textContent,
  };
}
