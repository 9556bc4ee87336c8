import type { JSX } from "preact";

/** What the home page hands to a page that is opened from it. */
export interface NavLinks {
  /** The home page's URL, or its path. */
  home: string;
  pages: { name: string; title: string }[];
  current: string;
}

const FRAGMENT_PREFIX = "#way=";
/** By page, so that another link opened in the same tab, such as a reviewer's, has no navigation. */
const KEY = `belay:way:${location.pathname}`;

// At load, before a page reads the fragment for its own routing.
if (location.hash.startsWith(FRAGMENT_PREFIX)) {
  sessionStorage.setItem(KEY, location.hash.slice(FRAGMENT_PREFIX.length));
  history.replaceState(null, "", location.pathname);
}

function storedLinks(): NavLinks | undefined {
  try {
    const links: NavLinks = JSON.parse(decodeURIComponent(sessionStorage.getItem(KEY) ?? ""));
    const isHome = /^(?:http:\/\/127\.0\.0\.1:\d+)?\/home\/[\w-]+\/$/.test(links.home);
    return isHome && links.pages.every(({ name }) => /^\w+$/.test(name)) ? links : undefined;
  } catch {
    // None was handed over, or the browser keeps nothing.
    return undefined;
  }
}

/** The row of links that the home page, and each page opened from it, has above its header. */
export function Navigation({ links = storedLinks() }: { links?: NavLinks }): JSX.Element | null {
  if (!links) return null;
  const { home, pages, current } = links;
  return (
    <nav class="tabs pages" aria-label="Pages">
      <a href={home} aria-current={current === "" && "page"}>
        Home
      </a>
      {pages.map(({ name, title }) => (
        <a key={name} href={`${home}go/${name}`} aria-current={current === name && "page"}>
          {title}
        </a>
      ))}
    </nav>
  );
}
