import { messageOf } from "../text/format.ts";
import { translate } from "./diagram/translate.ts";
import { languageOf, parse } from "./parse.ts";

/** Each Mermaid block that does not parse, with its line in `markdown`. */
export async function diagramProblems(markdown: string): Promise<{ line: number; message: string }[]> {
  if (!/mermaid/i.test(markdown)) return [];
  const fences = (parse(markdown) ?? []).filter((token) => languageOf(token) === "mermaid");
  return fences.flatMap((fence) => {
    try {
      translate(fence.content);
      return [];
    } catch (error) {
      return { line: (fence.map?.[0] ?? 0) + 2, message: messageOf(error) };
    }
  });
}
