import { count, sanitizeLine } from "../../lib/format.ts";
import { type Block, BOLD, LABEL, LEAD_IN, LEAF, NUMBER, outlineOf, withoutFrontMatter } from "./outline.ts";

export type StepStatus = "todo" | "doing" | "done" | "skipped";

export interface Work {
  title: string;
  file: string;
  steps: { text: string; status: StepStatus }[];
}

/** `text` is all else that the plan says of the step, as Markdown. Where there are no steps, `why` says why. */
export interface Steps {
  steps: { title: string; text: string }[];
  why?: string;
}

const MAX_STEPS = 100;
const CHECKBOX = /^\[[ xX]\]\s+/;

const PLAIN = `(?:the|of|to|for|in|by|and|a|we|i|will|here|are|is|follow|these|following|order|ordered|main|key|concrete|detailed|details|proposed|planned|required|suggested|high|level|overview|summary|list|breakdown|implement|implementation|execution|development|action|work|plan|steps?|items|tasks?|实施|实现|执行|具体|详细|主要|开发|実装|作業)`;
const onlyPlain = (core: string): RegExp => new RegExp(`^(?:${PLAIN} ?)*(?:${core})(?: ?${PLAIN})*$`);

/** Headings that name the work itself, from the surest down. */
const STEPS = onlyPlain("steps|step by step|步骤|步驟|手順");
const TASKS = onlyPlain(
  "implementation|tasks|task list|to ?dos?|checklist|phases|milestones|plan|action items|work items|work breakdown|任务|计划",
);
/** Such as "Migration steps", which is the work only if nothing else is. */
const SOME_STEPS = /\bsteps\b|步骤|步驟|手順/;
const APPROACH = onlyPlain("approach|solution|changes|fix|方案");

/** What a list of steps may be for, other than the work. */
const OTHER_PURPOSE = String.raw`roll ?backs?|roll(?:ing)? (?:it |this )?back|back ?out|revert(?:ing)?|undo|recovery|fallback|contingency|repro(?:duce|duction|ducing)?|next|follow ?ups?|future|later|verif\w+|validat\w+|acceptance|qa|risks?|alternatives?|rejected|questions|out of scope|non goals|already \w+|completed|taken|so far|回滚|回退|复现|重现|验证|验收|后续|下一步|风险|再現|確認|ロールバック`;
const HAS_OTHER_PURPOSE = new RegExp(
  `(?<![a-z])(?:${OTHER_PURPOSE}|tests?|testing|manual|troubleshooting|debugging|current|测试)(?![a-z])`,
);
/** The same where that is all that a heading says, so that "Add rollback support" is still a step. */
const ASIDE = onlyPlain(
  `(?:how to |open |manual )?(?:${OTHER_PURPOSE}|notes?|warning|important|files|prerequisites)(?: strategy| procedure| criteria| considered)?`,
);
const SECTION = /^(?:goals?|background|context|summary|overview|problem|requirements|design|approach|scope)\b/;
const STEP_COLUMN = /\b(?:steps?|tasks?|actions?|what|work|title|phase)\b|步骤|任务/i;
const TEXT_COLUMN = /description|change|detail|summary|内容|说明/i;

/** The steps that a plan lists for its work. Where it could mean more than one list, none is guessed. */
export function stepsIn(markdown: string): Steps {
  const outline = outlineOf(markdown);
  const found = choose(withoutTitle(outline));
  if (typeof found === "string") return { steps: [], why: found };
  if (found.length > MAX_STEPS) return { steps: [], why: `it lists more than ${MAX_STEPS}` };
  const lines = withoutFrontMatter(markdown).split("\n");
  const all = flat(outline);
  return { steps: found.map((block, at) => stepOf(block, lines, endOf(block, found[at + 1], all))) };
}

/** For the model, which can still mend the plan. */
export function describeSteps({ steps, why }: Steps): string {
  if (why)
    return `No steps will be tracked, since ${why}. To have them, give the work as one numbered list under "## Steps".`;
  const list = steps.map(({ title }, at) => `${at + 1}. ${sanitizeLine(title, 80)}`);
  return `Approval starts ${count(steps.length, "step")}:\n${list.join("\n")}\nIf these are not the work, list it under "## Steps".`;
}

/** A title may hold any word, so it names no section. One such as "Steps", with no sections under it, does. */
function withoutTitle(outline: Block[]): Block[] {
  const headings = outline.filter(({ depth }) => depth < BOLD);
  const [title] = headings;
  const isTitle = title && (headings.length === 1 || title.depth === 1) && !LABEL.test(title.text);
  const isSection =
    title &&
    [STEPS, TASKS].some((named) => named.test(nameOf(title))) &&
    !title.children.some(({ depth }) => depth < BOLD);
  return isTitle && !isSection ? outline.flatMap((block) => (block === title ? block.children : block)) : outline;
}

/** The steps, or why there are none. */
function choose(top: Block[]): Block[] | string {
  const labelled: Block[] = [];
  const sections: Block[] = [];
  const visit = (blocks: Block[]): void => {
    for (const block of blocks.filter(({ kind }) => kind === "heading")) {
      if (LABEL.test(block.text)) labelled.push(block);
      else if (!HAS_OTHER_PURPOSE.test(nameOf(block))) {
        sections.push(block);
        visit(block.children);
      }
    }
  };
  visit(top);

  const under = (named: RegExp, read = stepsUnder): Block[] | string | undefined => {
    const lists = sections
      .filter((section) => named.test(nameOf(section)))
      .map((section) => ({ section, steps: read(section.children) }));
    const filled = lists.filter(({ steps }) => steps.length > 0);
    // "Implementation" may hold "Tasks", and a lead-in counts only where no heading does.
    const inner = filled.filter(
      ({ section }) =>
        !filled.some((other) => other.section.depth < BOLD && flat(section.children).includes(other.section)),
    );
    const rivals = inner.some(({ section }) => section.depth < BOLD)
      ? inner.filter(({ section }) => section.depth < BOLD)
      : inner;
    if (rivals.length < 2) return rivals[0]?.steps;
    return `it has more than one list that could be its steps (under ${rivals
      .slice(0, 3)
      .map(({ section }) => `"${sanitizeLine(section.text, 40)}"`)
      .join(" and ")})`;
  };
  return (
    under(STEPS) ??
    (labelled.length > 0 ? inOneRun(labelled) : undefined) ??
    under(TASKS) ??
    under(SOME_STEPS) ??
    under(APPROACH, onlyList) ??
    nonEmpty(onlyList(top)) ??
    nonEmpty(numberedSections(top)) ??
    "it has no list that is clearly its steps"
  );
}

/** "Step 1" twice is two lists, such as those of two options. */
function inOneRun(labelled: Block[]): Block[] | string {
  const numbers = labelled.map(({ text }) => LABEL.exec(text)?.slice(1).join("").toLowerCase());
  const twice = labelled.find((_, at) => numbers.indexOf(numbers[at]) < at);
  return twice ? `its numbering starts again at "${sanitizeLine(twice.text, 40)}"` : labelled;
}

/** The steps of a section that is known to hold them. */
function stepsUnder(given: Block[]): Block[] {
  const blocks = given.flatMap(withoutAside);
  const parts = blocks.filter(({ kind }) => kind === "heading");
  const numbered = parts.filter(isNumbered);
  if (numbered.length > 0) return numbered;
  const ordered = (some: Block[]): Block[] => flat(some).filter(({ kind }) => kind === "ordered");
  const direct = blocks.filter(({ kind }) => kind === "ordered");
  // A list may go on after a remark in bold.
  if (direct.length > 0) return ordered(blocks).every(({ number }, at) => number === at + 1) ? ordered(blocks) : direct;
  const rows = blocks.filter(({ kind }) => kind === "row");
  if (rows.length > 0 && rows.every((row) => titleCell(row, STEP_COLUMN) || (isCounted(row) && titleCell(row, /./))))
    return rows;
  const bullets = blocks.filter(({ kind }) => kind === "bullet");
  if (bullets.length > 0 && parts.length < 2) return bullets;
  // Groups, such as "Server" and "Client", each with steps of its own.
  const groups = parts.map(({ children }) => stepsUnder(children));
  const isListed = (steps: Block[]): boolean =>
    steps.length > 0 && steps.every((step) => step.kind === "ordered" || CHECKBOX.test(step.text) || isNumbered(step));
  if (parts.length > 0)
    return groups.every(isListed) || (parts.length === 1 && groups[0]?.length) ? groups.flat() : parts;
  return rows.every((row) => titleCell(row, TEXT_COLUMN)) ? rows : [];
}

/** What follows a lead-in stands in its place, unless that says that it is for something else. */
function withoutAside(block: Block): Block[] {
  if (block.kind !== "heading" || isNumbered(block)) return [block];
  const name = nameOf(block);
  if (ASIDE.test(name) || (SOME_STEPS.test(name) && HAS_OTHER_PURPOSE.test(name))) return [];
  if (block.depth !== LEAD_IN) return [{ ...block, children: block.children.flatMap(withoutAside) }];
  return /^(?:to|if|should|in case)\b/.test(name) && HAS_OTHER_PURPOSE.test(name) ? [] : block.children;
}

/** Where nothing says that they are steps, only one numbered list or task list will do. */
function onlyList(blocks: Block[]): Block[] {
  const items = blocks
    .flatMap((block) =>
      block.depth === LEAD_IN && !HAS_OTHER_PURPOSE.test(nameOf(block)) && !SECTION.test(nameOf(block))
        ? block.children
        : block,
    )
    .filter(({ kind, text }) => kind === "ordered" || (kind === "bullet" && CHECKBOX.test(text)));
  const isOne = items.every(({ kind }) => kind === "bullet") || items.every(({ number }, at) => number === at + 1);
  return isOne ? items : [];
}

/** "1. Add the table" is a step, but "1. Goal" only numbers the sections. */
function numberedSections(top: Block[]): Block[] {
  const numbered = top.filter((block) => block.kind === "heading" && isNumbered(block));
  return numbered.some((block) => SECTION.test(nameOf(block)) || ASIDE.test(nameOf(block))) ? [] : numbered;
}

function stepOf(block: Block, lines: string[], end: number | undefined): Steps["steps"][number] {
  const { kind, text, rest = "", cells = [], span } = block;
  const said =
    kind === "row"
      ? (titleCell(block, STEP_COLUMN) ?? titleCell(block, TEXT_COLUMN) ?? titleCell(block, /./) ?? "")
      : text;
  const bare = said.replace(CHECKBOX, "").replace(LABEL, "").replace(NUMBER, "");
  const title = sanitizeLine((block.depth === BOLD ? bare.replace(/[.:：]$/, "") : bare) || said, 160);
  if (kind === "row") {
    const others = cells.filter(([, cell]) => cell !== said && /\p{L}/u.test(cell));
    return {
      title,
      text: [
        ...(said.length > title.length + 12 ? [said] : []),
        ...others.map(([name, cell]) => `- ${name}: ${cell}`),
      ].join("\n"),
    };
  }
  if (kind === "heading") {
    const cut = title.endsWith("…") ? bare : "";
    return { title, text: [cut, rest, ...lines.slice(span[1], end)].join("\n").trim() };
  }
  const item = lines.slice(...span).join("\n");
  const indent = /^\s*\S+\s+/.exec(item)?.[0].length ?? 0;
  const whole = item
    .slice(indent)
    .replace(new RegExp(`^ {1,${indent || 1}}`, "gm"), "")
    .replace(CHECKBOX, "")
    .trim();
  return { title, text: whole === title ? "" : whole };
}

/** A step that is a heading lasts until the next, or until its section ends. */
function endOf({ depth, span }: Block, next: Block | undefined, all: Block[]): number | undefined {
  const closes = all.find((other) => other.span[0] > span[0] && other.depth <= Math.min(depth, BOLD - 1));
  const end = Math.min(closes?.span[0] ?? Infinity, next?.span[0] ?? Infinity);
  return depth < LEAF && end < Infinity ? end : undefined;
}

/** The first cell under such a header that is more than a number. */
function titleCell({ cells = [] }: Block, header: RegExp): string | undefined {
  return cells.find(([name, cell]) => header.test(name) && /\p{L}{2}/u.test(cell.replace(LABEL, "")))?.[1];
}

function isCounted({ cells = [] }: Block): boolean {
  return /^(?:\d+\.?)?$/.test(cells[0]?.[1].replace(LABEL, "") ?? "none") && cells[0]?.[1] !== "";
}

function isNumbered({ kind, text }: Block): boolean {
  return kind === "heading" && (LABEL.test(text) || NUMBER.test(text));
}

/** A heading's words, without its number and what it adds in brackets. */
function nameOf({ text }: Block): string {
  return text
    .toLowerCase()
    .replace(NUMBER, "")
    .replace(/^[一二三四五六七八九十]+、/, "")
    .replace(/[(（]([^)）]*)[)）]/g, (_, inner) => (HAS_OTHER_PURPOSE.test(inner) ? inner : ""))
    .replace(/[^\p{L}\p{N}]+/gu, " ")
    .trim();
}

function flat(blocks: Block[]): Block[] {
  return blocks.flatMap((block) => [block, ...flat(block.children)]);
}

function nonEmpty(blocks: Block[]): Block[] | undefined {
  return blocks.length > 0 ? blocks : undefined;
}
