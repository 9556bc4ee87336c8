import type { MarkdownIt, StateCore, StateInline, Token } from "markdown-it";

const TAG = /<(?:br ?\/?|(\/?)(kbd|sub|sup))>/iy;
const MAX_DEPTH = 3;

/** `<br>`, and pairs of `<kbd>`, `<sub>` and `<sup>`. A tag with an attribute or without its partner stays text. */
export function inlineTags(parser: MarkdownIt): void {
  parser.inline.ruler.after("autolink", "inline_tag", readTag);
  parser.core.ruler.after("inline", "inline_tag_pairs", ({ tokens }: StateCore) => {
    for (const { children } of tokens) if (children) pairTags(children);
  });
}

function readTag(state: StateInline, silent: boolean): boolean {
  TAG.lastIndex = state.pos;
  const [whole, slash, name] = TAG.exec(state.src) ?? [];
  if (!whole || state.pos + whole.length > state.posMax) return false;
  state.pos += whole.length;
  if (silent) return true;
  if (name) state.push(slash ? "tag_close" : "tag_open", name.toLowerCase(), 0).content = whole;
  else state.push("hardbreak", "br", 0);
  return true;
}

/** A tag becomes an element by getting its `nesting`, and only if it closes within the emphasis or link it opened in. */
function pairTags(tokens: Token[]): void {
  const scopes: Token[][] = [[]];
  for (const token of tokens) {
    const open = scopes.at(-1) ?? [];
    if (token.nesting === 1) scopes.push([]);
    else if (token.nesting === -1) scopes.pop();
    else if (token.type === "tag_open" && open.push(token) > MAX_DEPTH) open.shift();
    else if (token.type === "tag_close") {
      const at = open.findLastIndex(({ tag }) => tag === token.tag);
      const [partner] = at < 0 ? [] : open.splice(at);
      if (!partner) continue;
      partner.nesting = 1;
      token.nesting = -1;
    }
  }
}
