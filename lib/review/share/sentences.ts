import type { ResumedLink } from "./view.ts";

/** Such as "A, B and 2 links with no name yet". A link has no name until its first comment. */
export function namesOf(links: { name: string | null }[]): string {
  const names = links.flatMap(({ name }) => name ?? []);
  const unnamed = links.length - names.length;
  const rest = unnamed === 0 ? [] : [unnamed === 1 ? "1 link with no name yet" : `${unnamed} links with no name yet`];
  return new Intl.ListFormat("en-GB").format([...names, ...rest]);
}

export function describeResumed(links: ResumedLink[]): string {
  const [kept, reissued] = [links.filter((link) => !link.reissued), links.filter((link) => link.reissued)];
  return [
    "Sharing is resumed.",
    kept.length > 0 && `Working again as before: ${namesOf(kept)}.`,
    reissued.length > 0 && `The address has changed, so send these again: ${namesOf(reissued)}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

export function resumedLine({ name, url, reissued }: ResumedLink): string {
  return `${name ?? "No name yet"}${reissued ? " (new)" : ""}: ${url}`;
}
