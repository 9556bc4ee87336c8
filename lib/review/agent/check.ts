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
const findingList = z.array(
  z.object({
    text: z.string().trim().min(1),
    quote: optional(z.string()),
    path: optional(z.string()),
    line,
    endLine: line,
  }),
);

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

/** The findings in the subagent's answer. One that keeps to no format is a single finding, so that nothing is lost. */
export function findingsIn(answer: string): Finding[] {
  // A line break cannot stand in a JSON string, so a fence at the start of a line is a real one.
  const blocks = [...answer.matchAll(/^ *```\w* *\r?\n([\s\S]*?)^ *```/gm)].map(([, body = ""]) => body);
  for (const candidate of [...blocks.reverse(), answer]) {
    try {
      const parsed: unknown = JSON.parse(candidate);
      return findingList.parse(Array.isArray(parsed) ? parsed : (parsed as { findings?: unknown }).findings);
    } catch {
      // Not the list of findings.
    }
  }
  return answer.trim() ? [{ text: answer }] : [];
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
