/** What the URL's fragment names: `#/src/a.ts?L=3-7`, `#/a.md?view=source`, `#/?q=text`. */
export interface PageLocation {
  path: string;
  options: URLSearchParams;
}

export function encodePath(path: string): string {
  return path.split("/").map(encodeURIComponent).join("/");
}

export function linkTo(path: string, options: Record<string, string> = {}): string {
  const query = new URLSearchParams(options).toString();
  return `#/${encodePath(path)}${query && `?${query}`}`;
}

export function parseFragment(fragment: string): PageLocation {
  const [path = "", query] = fragment.replace(/^\/|#.*/g, "").split("?");
  const options = new URLSearchParams(query);
  try {
    return { path: decodeURIComponent(path), options };
  } catch {
    return { path, options };
  }
}

export function routeFor(route: string, path: string, more: Record<string, string> = {}): string {
  return `${route}?${new URLSearchParams({ path, ...more })}`;
}

/** Every folder above `path`, from the top down, without the root. */
export function foldersOf(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}
