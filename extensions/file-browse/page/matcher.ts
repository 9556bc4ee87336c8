import fuzzysort, { type Result } from "fuzzysort";

const SHOWN = 50;
/** How many paths are ranked. A letter or two match nearly all, and then the likeliest are enough. */
const RANKED = 1000;

/** Finds paths as a name is typed. Each further letter searches only what matched before it. */
export function matcher(paths: string[]): (query: string) => readonly Result[] {
  const all = paths.map((path) => {
    const text = normalize(path);
    return { path, text, nameStart: text.lastIndexOf("/") + 1 };
  });
  let last = { query: "", found: all };
  return (typed) => {
    const query = normalize(typed).trim();
    const words = query.split(/\s+/);
    const among = query.startsWith(last.query) ? last.found : all;
    const found = among.filter(({ text }) => words.every((word) => hasInOrder(text, word, 0)));
    last = { query, found };
    // Best first: the last word starts the name, is in the name, is in the path, is spread over the name, or none.
    const tiers: string[][] = [[], [], [], [], []];
    const word = words.at(-1) ?? "";
    for (const { path, text, nameStart } of found) {
      const at = text.lastIndexOf(word);
      tiers[at === nameStart ? 0 : at > nameStart ? 1 : at >= 0 ? 2 : hasInOrder(text, word, nameStart) ? 3 : 4]?.push(
        path,
      );
    }
    const likeliest: string[] = [];
    for (const tier of tiers) {
      const room = RANKED - likeliest.length;
      if (room > 0) likeliest.push(...(tier.length > room ? shortest(tier, room) : tier));
    }
    return fuzzysort.go(typed.trim(), likeliest, { limit: SHOWN, threshold: 0 });
  };
}

function shortest(paths: string[], amount: number): string[] {
  const limit = Uint16Array.from(paths, ({ length }) => length).sort()[amount - 1] ?? 0;
  return [...paths.filter(({ length }) => length < limit), ...paths.filter(({ length }) => length === limit)].slice(
    0,
    amount,
  );
}

function normalize(text: string): string {
  const unaccented = /^[ -~]*$/.test(text) ? text : text.normalize("NFD").replace(/[\u0300-\u036f]/g, "");
  return unaccented.toLowerCase();
}

function hasInOrder(text: string, letters: string, from: number): boolean {
  let at = from;
  for (let index = 0; index < letters.length; index++) {
    at = text.indexOf(letters.charAt(index), at) + 1;
    if (at === 0) return false;
  }
  return true;
}
