/** What the URL's fragment names: `#/src/a.ts?L=3-7`, `#/a.md?view=source`, `#/a.md#heading`, `#/?q=text`. */
export interface PageLocation {
  path: string;
  options: URLSearchParams;
  /** A place in a rendered document, or empty. */
  anchor: string;
}

export function encodePath(path: string): string {
  return path.split("/").map(encodeURIComponent).join("/");
}

export function linkTo(path: string, options: Record<string, string> = {}): string {
  const query = new URLSearchParams(options).toString();
  return `#/${encodePath(path)}${query && `?${query}`}`;
}

export function parseFragment(fragment: string): PageLocation {
  const [subject = "", anchor = ""] = fragment.split("#");
  const [path = "", query] = subject.replace(/^\//, "").split("?");
  return { path: decoded(path), options: new URLSearchParams(query), anchor: decoded(anchor) };
}

/** Text that is not properly encoded is taken as it is. */
export function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

export function routeFor(route: string, path: string, more: Record<string, string> = {}): string {
  return `${route}?${new URLSearchParams({ path, ...more })}`;
}

/** Every folder above `path`, from the top down, without the root. */
export function foldersOf(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}
