/** GitHub's anchor for a heading, behind a prefix that keeps it apart from the page's own ids. */
export function slug(text: string): string {
  const kept = text.toLowerCase().replace(/[^\p{L}\p{M}\p{N}\p{Pc} -]/gu, "");
  return `h-${kept.replaceAll(" ", "-")}`;
}

/** Gives out the heading ids of one document: `h-steps`, then `h-steps-1`. */
export function createSlugger(): (text: string) => string {
  const repeats = new Map<string, number>();
  return (text) => {
    const base = slug(text);
    let id = base;
    while (repeats.has(id)) {
      const repeat = (repeats.get(base) ?? 0) + 1;
      repeats.set(base, repeat);
      id = `${base}-${repeat}`;
    }
    repeats.set(id, 0);
    return id;
  };
}
