import { sanitizeLine } from "../../text/format.ts";

/**
 * A diagram rewritten in the narrow dialect that beautiful-mermaid reads correctly. The library skips whatever it
 * does not understand, so it never sees the author's text: each kind is read here, strictly, and written out again.
 */
export interface Translation {
  lines: string[];
  /** Rules for what the dialect cannot say, such as a line without an arrowhead. */
  css: string[];
  boxes: number;
  /** The picture must hold exactly this many. */
  arrows: number;
}

/** Its message is the sentence shown above the source. */
export class DiagramError extends Error {
  constructor(reason: string) {
    super(`This diagram is not drawn, because ${reason}.`);
  }
}

export function unreadable(statement: string): DiagramError {
  return new DiagramError(`“${sanitizeLine(statement, 80)}” is invalid or unsupported`);
}

export function unclosed(what: string): DiagramError {
  return new DiagramError(`${what} is never closed`);
}

/** The library shows a box's id as its title, so two titles must not be the same. */
export function assertDistinctTitles(boxes: ReadonlyMap<string, { title: string }>, noun: string): void {
  if (new Set(boxes.values().map(({ title }) => title)).size < boxes.size) {
    throw new DiagramError(`two ${noun} have the same label`);
  }
}

export function tooLarge(limit: number, unit: string): DiagramError {
  return new DiagramError(`it has more than ${limit.toLocaleString("en-US")} ${unit}`);
}

/** A name, as regular expression source. A hyphen or dot counts only between letters, so `A-->B` is two names. */
export const NAME = String.raw`[\p{L}\p{M}\p{N}_]+(?:[-./][\p{L}\p{M}\p{N}_]+)*`;

/** A regular expression for a whole statement. */
export function statement(source: TemplateStringsArray, ...parts: string[]): RegExp {
  return new RegExp(`^(?:${String.raw(source, ...parts)})$`, "u");
}

/** The lines that say something, without a closing semicolon. That of an entity, such as `#35;`, stays. */
export function statementsOf(body: string): string[] {
  return body
    .split("\n")
    .map((line) =>
      line
        .trim()
        .replace(/(?<![#&]\w+);$/, "")
        .trim(),
    )
    .filter((line) => line !== "");
}
