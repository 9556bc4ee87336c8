/** How an owner's URL is printed. Whoever has it acts as the owner, so it never stands without this label. */
export function ownLink(what: string, url: string): string {
  return `${what}. Your own link, not for sharing:\n${url}`;
}
