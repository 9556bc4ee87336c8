import type { JSX } from "preact";
import { useFetched } from "../../../lib/web/use-fetched.ts";
import type { Match, Matches } from "../view.ts";
import { Waiting } from "./file.tsx";
import { linkTo } from "./urls.ts";

export function Results({ query, version }: { query: string; version: string }): JSX.Element {
  const [answer, failure] = useFetched<Matches>(`search?${new URLSearchParams({ q: query })}`, version);
  if (!answer) return <Waiting failure={failure} />;
  const { matches, more } = answer;
  if (matches.length === 0)
    return <p class="empty">No file has “{query}”. Ignored and binary files are not searched.</p>;
  const byFile = new Map<string, Match[]>();
  for (const match of matches) byFile.set(match.path, [...(byFile.get(match.path) ?? []), match]);
  const pattern = new RegExp(
    `(${query.trim().replace(/[$()*+.?[\\\]^{|}]/g, "\\$&")})`,
    query === query.toLowerCase() ? "i" : "",
  );
  return (
    <div class="results">
      <p class="muted" role="status">
        {more && "The first "}
        {matches.length === 1 ? "1 line" : `${matches.length} lines`} in{" "}
        {byFile.size === 1 ? "1 file" : `${byFile.size} files`}
      </p>
      {[...byFile].map(([path, lines]) => (
        <section key={path} aria-label={path}>
          <h2>
            <a href={linkTo(path)}>{path}</a>
          </h2>
          {lines.map(({ line, text }) => (
            <a key={line} class="diff-line" href={linkTo(path, { L: String(line) })}>
              <span class="diff-number">{line}</span>
              <code>{text.split(pattern).map((part, at) => (at % 2 ? <mark key={at}>{part}</mark> : part))}</code>
            </a>
          ))}
        </section>
      ))}
    </div>
  );
}
