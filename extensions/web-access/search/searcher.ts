import type { Settings } from "../../../lib/config/settings.ts";
import { messageOf, sanitizeLine } from "../../../lib/text/format.ts";
import { rootCause } from "../body.ts";
import { canonicalLink } from "../links.ts";
import { brave, exa, searxng, tavily } from "./json-providers.ts";
import { type Keys, keysOf, searxngUrlOf, withoutKeys } from "./keys.ts";
import { Failure, type Hit, notUnderstood, type Provider, type ProviderName, type Search } from "./provider.ts";

const MAX_URL_CHARS = 2000;

export interface SearchOutcome {
  /** Absent if every provider failed. Empty `hits` then do not mean that there are no results. */
  provider?: ProviderName;
  hits: Hit[];
  failures: { provider: ProviderName; why: string; said: string; needsPerson: boolean }[];
}

/** Asks one provider after another until one answers. */
export class Searcher {
  readonly #env: NodeJS.ProcessEnv;
  readonly #now: () => number;
  /** Providers to back off from, after a rate limit or a block. */
  readonly #backoffs = new Map<ProviderName, { until: number; why: string }>();

  constructor(env: NodeJS.ProcessEnv, now: () => number = Date.now) {
    this.#env = env;
    this.#now = now;
  }

  async search(query: string, count: number, settings: Settings, signal?: AbortSignal): Promise<SearchOutcome> {
    const keys = keysOf(settings, this.#env);
    const clean = (text: string | null | undefined, max: number): string =>
      sanitizeLine(withoutKeys(text ?? "", keys), max);
    const failures: SearchOutcome["failures"] = [];
    for (const name of settings["search.providers"]) {
      const provider = await this.#provider(name, settings, keys);
      if (!provider) continue;
      try {
        const hits = await this.#ask(name, provider, { query, count }, settings["search.timeoutSeconds"], signal);
        const cleaned = hits.slice(0, count).map(({ url, title, snippet, date }) => ({
          url: withoutKeys(new URL(url).href, keys),
          title: clean(title, 200),
          snippet: clean(snippet, 600),
          date: /^\d{4}-\d\d-\d\d/.exec(date ?? "")?.[0],
        }));
        return { provider: name, hits: cleaned, failures };
      } catch (error) {
        signal?.throwIfAborted();
        const { message, said, needsPerson } =
          error instanceof Failure ? error : new Failure("the request failed", { said: messageOf(rootCause(error)) });
        failures.push({ provider: name, why: message, said: clean(said, 300), needsPerson });
      }
    }
    return { hits: [], failures };
  }

  /** Nothing for a provider that lacks its key or address. The last two load large libraries, so they load on first use. */
  async #provider(name: ProviderName, settings: Settings, keys: Keys): Promise<Provider | undefined> {
    const instance = searxngUrlOf(settings, this.#env);
    switch (name) {
      case "searxng":
        return instance ? searxng(instance) : undefined;
      case "brave":
        return keys.brave ? brave(settings["search.braveUrl"], keys.brave) : undefined;
      case "tavily":
        return keys.tavily ? tavily(settings["search.tavilyUrl"], keys.tavily) : undefined;
      case "exa":
        return keys.exa ? exa(settings["search.exaUrl"], keys.exa) : undefined;
      case "exa-mcp":
        return (await import("./exa-mcp.ts")).exaMcp(settings["search.exaMcpUrl"]);
      case "duckduckgo":
        return (await import("./duckduckgo.ts")).duckduckgo(settings["search.duckduckgoUrl"]);
    }
  }

  async #ask(
    name: ProviderName,
    provider: Provider,
    search: Omit<Search, "signal">,
    seconds: number,
    signal?: AbortSignal,
  ): Promise<Hit[]> {
    const backoff = this.#backoffs.get(name);
    if (backoff && backoff.until > this.#now()) {
      throw new Failure(
        `${backoff.why}, so it is left alone for ${Math.ceil((backoff.until - this.#now()) / 1000)} s more`,
      );
    }
    const deadline = AbortSignal.timeout(Math.ceil(seconds * 1000));
    try {
      const hits = await provider({ ...search, signal: AbortSignal.any([deadline, signal ?? deadline]) });
      const usable = hits.filter(({ url }) => url.length <= MAX_URL_CHARS && canonicalLink(url));
      if (hits.length > 0 && usable.length === 0) throw notUnderstood();
      return usable.filter(({ url }, index) => usable.findIndex((hit) => hit.url === url) === index);
    } catch (error) {
      if (deadline.aborted) throw new Failure(`no answer in ${seconds} s`);
      if (error instanceof Failure && error.restSeconds > 0) {
        this.#backoffs.set(name, { until: this.#now() + error.restSeconds * 1000, why: error.message });
      }
      throw error;
    }
  }
}
