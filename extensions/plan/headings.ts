import { type Block, NUMBER } from "./outline.ts";

// What a plan's headings mean. Headings that hold the work are allow-listed: a deny list could never name everything
// else that a list of steps may be for.

const anyOf = (words: string): string =>
  words
    .trim()
    .split(/\s*,\s*/)
    .join("|");

/** Words that add nothing to a heading's meaning. */
const FILLER =
  anyOf(`the, of, to, for, in, by, and, a, we, i, will, here, are, is, follow, these, following, order, ordered, main,
  key, concrete, detailed, proposed, planned, required, suggested, high, level, list, breakdown, implement, implementation,
  execution, development, code, action, work, plan, steps?, items, tasks?, 实施, 实现, 执行, 具体, 详细, 主要, 开发, 実装, 作業`);
const VERBS =
  anyOf(`add, adjust, build, bump, change, configure, convert, create, define, delete, document, drop, enable,
  expose, extend, extract, fix, implement, install, introduce, make, migrate, modify, move, pass, read, refactor, register,
  remove, rename, replace, rewrite, run, set, split, store, switch, test, update, upgrade, use, wire, wrap, write`);
const OTHER_PURPOSE =
  anyOf(`roll ?backs?, roll(?:ing)? (?:it |this )?back, back ?out, revert(?:ing)?, undo, recovery, fallback,
  repro(?:duce|duction|ducing)?, next, follow ?ups?, future, later, verif\\w+, validat\\w+, acceptance, risks?, alternatives?,
  rejected, questions, out of scope, non goals, already \\w+, 回滚, 回退, 复现, 验证, 验收, 后续, 下一步, 风险`);

const named = (core: string): RegExp => new RegExp(`^(?:(?:${FILLER}) ?)*(?:${anyOf(core)})(?: ?(?:${FILLER}))*$`);

export const STEPS = named("steps, step by step, pasos, passos, schritte, étapes, шаги, 步骤, 步驟, 手順, 단계");
export const TASKS = named("implementation, tasks, to ?dos?, phases, milestones, plan, action items, work, 任务, 计划");
export const CHANGES = named("changes, fix, what (?:i will|i ll|we will|to) (?:do|change), 改动, 修改");
/** These may hold the work, or only a part or a description of it. */
export const MAYBE_STEPS = named(
  `approach, solution, checklist, steps to (?:${VERBS}) .+, 方案,
  (?:\\S+ )*(?:migration|refactor|refactoring|upgrade|fix|backend|frontend) steps`,
);
/** It may hold sections that are the work. */
export const CONTAINER = named("details, design, proposal, timeline, roadmap");
/** Inside the work, what is not a step. All of the heading has to say so, since "Add rollback support" is one. */
export const ASIDE = named(
  `(?:how to |open |manual )?(?:${OTHER_PURPOSE}|notes?|warning|important|files|prerequisites|assumptions|edge cases)(?: strategy| procedure| criteria| considered)?,
  (?:estimated )?(?:effort|estimates?), (?:test|testing|manual|deployment|rollout|cleanup) steps`,
);
/** Sections that any document may have, and that are never steps. */
export const SECTION = named(
  "goals?, background, context, summary, overview, problem, requirements, scope, changes, testing",
);
/** What leads into a list that is only for some case. */
export const CONDITIONAL = new RegExp(
  `^(?:if|should|when|unless|in case|on failure|after (?:the )?(?:merge|release))\\b|^(?:to|for) .*(?:${OTHER_PURPOSE}|test)|^(?:如果|若)`,
);
export const DEFERRED = /[(（][^)）]*\b(?:future|later|out of scope|not in this|deferred)\b/i;

const IMPERATIVE = new RegExp(`^(?:\\[[ x]\\] )?(?:${VERBS})\\b`, "i");
const FOR_OTHER_PURPOSE = new RegExp(`\\b(?:${OTHER_PURPOSE})\\b`);

/** Whether most of them read as things to do, and not as options, causes or questions. */
export function areImperative(blocks: Block[]): boolean {
  return (
    2 * blocks.filter(({ text }) => IMPERATIVE.test(text.replace(NUMBER, "")) && !text.endsWith("?")).length >
    blocks.length
  );
}

/** A heading's words, without its number and what it adds in brackets, unless that gives it another purpose. */
export function nameOf({ text }: Block): string {
  return text
    .toLowerCase()
    .replace(NUMBER, "")
    .replace(/^[一二三四五六七八九十]+、/, "")
    .replace(/[(（]([^)）]*)[)）]/g, (_, inner) => (FOR_OTHER_PURPOSE.test(inner) ? ` ${inner}` : ""))
    .replace(/[^\p{L}\p{N}]+/gu, " ")
    .trim()
    .slice(0, 200);
}
