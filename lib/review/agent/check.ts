import * as z from "zod";
import { isProblem } from "../../input/problem.ts";
import { joinPresent, outsideBlock, sanitizeLine, stripControlChars } from "../../text/format.ts";
import { SUBAGENT } from "../comments.ts";
import { LIMITS } from "../limits.ts";
import type { CheckBrief, Finding, Review } from "../review.ts";

const MAX_FINDINGS = 50;
const MAX_RECALLED = 60;

/** Models write a number as a string, and null for what they leave out. */
const optional = <Schema extends z.ZodType>(schema: Schema) => schema.optional().catch(undefined);
const line = optional(z.coerce.number().int().positive());
const place = z.object({ quote: optional(z.string()), path: optional(z.string()), line, endLine: line });
const list = z.array(z.record(z.string(), z.unknown()));

/** One that names its text otherwise keeps all that it says. */
function findingOf(item: Record<string, unknown>): Finding {
  const said = Object.entries(item).flatMap(([name, value]) =>
    name in place.shape || value === null ? [] : String(value),
  );
  const text = typeof item.text === "string" && item.text.trim() ? item.text.trim() : said.join("\n\n");
  return { ...place.parse(item), text };
}

/** The task for the reviewing subagent. */
export function checkTask(review: Review, { material, fields }: CheckBrief): string {
  const known = review.comments
    .list()
    .filter(({ parent, deleted, text }) => !parent && !deleted && text)
    .slice(-MAX_RECALLED);
  // A colleague's words reach no model unless the owner sends them.
  const raised = known.flatMap(({ role, text }) => (role === "reviewer" ? [] : `- ${sanitizeLine(text, 200)}`));
  return joinPresent("\n\n", [
    material,
    raised.length > 0 &&
      `These have been raised already. Do not repeat them:\n${outsideBlock("review", raised.join("\n"))}`,
    `Each finding becomes a comment that people read beside the ${review.noun}, so it must stand alone and quote no secret. End your answer with all of them as one JSON array in a \`\`\`json block, or [] if there is none:\n[{ ${fields}, "text": "the finding, in Markdown" }]`,
  ]);
}

/** The findings in the subagent's answer. Nothing if it has no list of them. */
export function findingsIn(answer: string): Finding[] | undefined {
  // A line break cannot stand in a JSON string, so a fence at the start of a line is a real one.
  const blocks = [...answer.matchAll(/^ *```\w* *\r?\n([\s\S]*?)^ *```/gm)].map(([, body = ""]) => body);
  for (const candidate of [...blocks.reverse(), answer]) {
    try {
      const parsed: unknown = JSON.parse(candidate);
      const items = list.parse(Array.isArray(parsed) ? parsed : (parsed as { findings?: unknown }).findings);
      const findings = items.map(findingOf).filter(({ text }) => text);
      // An example of data in a prose answer is no list of findings.
      if (items.length === 0 || items.some((item) => ["text", "quote", "path"].some((name) => name in item)))
        return findings;
    } catch {
      // Not the list of findings.
    }
  }
  return undefined;
}

/** Posts each finding that is new, as near to its place as that can be found. Returns how many. */
export async function postFindings(review: Review, brief: CheckBrief, findings: Finding[]): Promise<number> {
  const surplus = findings.slice(MAX_FINDINGS - 1);
  const listed =
    surplus.length > 1
      ? [...findings.slice(0, MAX_FINDINGS - 1), { text: surplus.map(({ text }) => `- ${text}`).join("\n") }]
      : findings;
  const before = review.comments.list().filter(({ role }) => role === "subagent");
  let posted = 0;
  for (const finding of listed) {
    const whole = stripControlChars(finding.text).trim();
    const text = whole.length > LIMITS.text ? `${whole.slice(0, LIMITS.text - 1).toWellFormed()}…` : whole;
    if (before.some((earlier) => earlier.text.endsWith(text))) continue;
    for (const post of brief.postsFor({ ...finding, text })) {
      try {
        await review.post(SUBAGENT, post);
        posted++;
        break;
      } catch (error) {
        if (!isProblem(error)) throw error;
      }
    }
  }
  return posted;
}
