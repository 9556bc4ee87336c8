import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { count, dateAndTime, firstOf, joinPresent, sanitizeLine } from "../../lib/text/format.ts";
import { offer } from "./dialog.ts";
import { RETURN_ENTRY } from "./entries.ts";
import { describeGaps, preciousGaps, showPath } from "./gaps.ts";
import { type History, netChanges, type Turn } from "./history.ts";
import { type Item, pickItem } from "./pickers.ts";
import { type Move, shownRows } from "./plan.ts";
import { remarkOnKept, remarksOn } from "./remarks.ts";
import type { Rewinds } from "./rewinds.ts";
import { asKey, type StepPaths } from "./store/records.ts";
import { filesOf } from "./turns.ts";

type Scope = "files" | "conversation" | "both";

export async function runCommand(
  name: string,
  argument: string,
  ctx: ExtensionCommandContext,
  rewinds: Rewinds,
): Promise<void> {
  const [, word, amount = "1"] = /^(files(?=\s|$)|redo$|$)\s*(.+)?/s.exec(argument) ?? [];
  const instead = /^\d+$/.test(argument)
    ? `Try ${name} files ${argument}, or ${name} for a list.`
    : `See ${name} help.`;
  if (word === undefined) throw new Error(`There is no ${name} ${argument}. ${instead}`);
  if (!/^[1-9]\d*$/.test(amount)) throw new Error(`${name} files takes a number of turns, such as ${name} files 2.`);
  if (!ctx.isIdle()) throw new Error(`The agent is still working. Stop it with Escape, then run ${name} again.`);
  const history = await rewinds.history();
  if (word === "redo") return redo(ctx, rewinds, history);
  return word === "" ? pickTurn(ctx, rewinds, history) : lastFiles(Number(amount), ctx, rewinds, history);
}

async function lastFiles(
  amount: number,
  ctx: ExtensionCommandContext,
  rewinds: Rewinds,
  history: History,
): Promise<void> {
  const { root } = rewinds.recorder;
  const open = history.turns.filter((turn) => !history.wasRewound(turn));
  const sure = open.filter((turn) => turn.hasExpired || filesOf(turn, history, root).length > 0);
  const turns = (sure.length > 0 ? sure : open.filter((turn) => filesOf(turn, history, root, true).length > 0)).slice(
    -amount,
  );
  if (turns[0]) return rewindTo(turns[0], turns, ["files"], ctx, rewinds, history);
  const elsewhere = [
    ...new Set(open.flatMap(({ steps }) => steps.flatMap((step) => (step.root === root ? [] : step.root)))),
  ];
  rewinds.services.notices.notify(
    joinPresent(" ", [
      "No turn of this conversation has changes here that are left to take back.",
      elsewhere.length > 0 && `It changed files in ${firstOf(elsewhere)}: rewind there.`,
    ]),
  );
}

async function pickTurn(ctx: ExtensionCommandContext, rewinds: Rewinds, history: History): Promise<void> {
  const { recorder, services } = rewinds;
  const listed = history.turns
    .map((turn) => ({ turn, files: filesOf(turn, history, recorder.root) }))
    .filter(({ turn, files }) => turn.isOnBranch || (files.length > 0 && !history.wasRewound(turn)))
    .reverse();
  if (listed.length === 0) return services.notices.notify("This conversation has no turn to go back to yet.");
  const items = listed.map(({ turn, files }): Item => {
    const names = files.map(({ path, before, after }) => showPath(path, after ?? before));
    const hasOthers = netChanges(turn.steps.flatMap(({ changes }) => changes)).length > 0;
    const isToday = new Date(turn.at).toDateString() === new Date().toDateString();
    return {
      label: `${dateAndTime(turn.at).slice(isToday ? -5 : 5)}  ${turn.prompt}`,
      detail: joinPresent(" · ", [
        !turn.isOnBranch && "on another branch of the conversation",
        history.fateOf(turn),
        turn.hasExpired && "checkpoint expired",
        names.length > 0
          ? `${count(names.length, "file")}: ${firstOf(names)}`
          : !turn.hasExpired && (hasOthers ? "no files that it can take back" : "no files"),
      ]),
    };
  });
  if (!ctx.hasUI) return services.notices.notify(items.map(({ label, detail }) => `${label} · ${detail}`).join("\n"));
  const turn = listed[(await pickItem(ctx, "Go back to before which turn?", items)) ?? -1]?.turn;
  if (!turn) return;
  const turns = history.turns.filter((each) => each.at >= turn.at && (each.isOnBranch || each.steps.length > 0));
  await rewindTo(turn, turns, turn.isOnBranch ? ["both", "files", "conversation"] : ["files"], ctx, rewinds, history);
}

async function rewindTo(
  first: Turn,
  turns: Turn[],
  scopes: Scope[],
  ctx: ExtensionCommandContext,
  rewinds: Rewinds,
  history: History,
): Promise<void> {
  const { recorder, services } = rewinds;
  const later = history.turns.slice(history.turns.indexOf(first));
  const steps = history.steps.filter((step) => later.some((turn) => turn.steps.includes(step)));
  const plan = await rewinds.plan(rewinds.movesFor(history, steps));
  const hasExpired = later.some((turn) => turn.hasExpired);
  const remarks = remarksOn(plan, steps, recorder.root, hasExpired);
  const prompt = JSON.stringify(sanitizeLine(first.prompt, 60));
  const about = turns.length > 1 ? `${count(turns.length, "turn")}, from ${prompt} on` : `the turn ${prompt}`;
  const hasFiles = shownRows(plan).length > 0;
  if (!hasFiles && !scopes.includes("conversation")) {
    // So that the next use goes on to the turn before.
    if (plan.moves.length > 0) rewinds.settle(rewinds.agree(plan, { about, remarks }));
    return services.notices.notify([`There are no files to take back from ${about}.`, ...remarks].join("\n"));
  }
  const labels = {
    both: "Yes, files and conversation",
    files: scopes.length > 1 ? "Yes, files only" : "Yes",
    conversation: hasFiles ? "Yes, conversation only" : "Yes, rewind the conversation",
  };
  const running = services.offers.subagents?.count() ?? 0;
  const namesGaps = plan.lost.length + plan.left.length + plan.unseen.length > 0;
  const gaps = plan.moves.length > 0 && !namesGaps ? preciousGaps(recorder.tree) : [];
  const scope = await offer(ctx, recorder.store, {
    title: scopes.length > 1 ? `Go back to before ${prompt}?` : `Take back the files of ${about}?`,
    plan,
    remarks: [
      ...(hasFiles ? [] : ["No file would change."]),
      ...remarks,
      ...(gaps.length > 0 ? [describeGaps(recorder.tree, gaps)] : []),
      ...(running > 0 ? [`Still at work, and may change files again: ${count(running, "subagent")}.`] : []),
    ],
    answers: scopes
      .filter((each) => hasFiles || each === "conversation")
      .map((answer) => ({ label: labels[answer], answer, movesFiles: answer !== "conversation" })),
  });
  if (!scope) return services.notices.notify("Nothing was changed.");
  if (scope === "conversation") for (const row of plan.rows) row.chosen = undefined;
  const leaf = scope === "files" ? undefined : await navigate(first.entry.id, ctx, rewinds);
  const kept = remarkOnKept(plan);
  const agreed = rewinds.agree(plan, { about, leaf, remarks: scope === "conversation" ? kept : [...kept, ...remarks] });
  // Files that were left out of it can still be taken back by themselves.
  await rewinds.make(scope === "conversation" ? { ...agreed, takesBack: {}, keeps: {} } : agreed);
}

async function redo(ctx: ExtensionCommandContext, rewinds: Rewinds, history: History): Promise<void> {
  const { recorder, services } = rewinds;
  const own = history.rewinds.filter(
    ({ key, root }) => key === asKey(services.session.conversation) && root === recorder.root,
  );
  const undone = new Set(own.map(({ undoes }) => undoes));
  const last = own.findLast(
    ({ id, undoes, changes, leaf }) => !undoes && !undone.has(id) && (changes.length > 0 || leaf),
  );
  if (!last) return services.notices.notify("There is no rewind to undo.");
  const stepsOf = (paths: StepPaths): Map<string, string[][]> =>
    Map.groupBy(
      Object.entries(paths).flatMap(([step, each]) => each.map((path) => [path, step])),
      ([path = ""]) => path,
    );
  const [took, put] = [stepsOf(last.takesBack), stepsOf(last.putsBack)];
  const changes = new Map(last.changes.map((change) => [change.path, change]));
  const moves = [...new Set([...changes.keys(), ...took.keys(), ...put.keys()])].map(
    (path): Move => ({
      path,
      before: changes.get(path)?.after,
      after: changes.get(path)?.before,
      takesBack: put.get(path)?.map(([, step = ""]) => step) ?? [],
      putsBack: took.get(path)?.map(([, step = ""]) => step) ?? [],
    }),
  );
  const plan = await rewinds.plan(moves);
  const remarks = remarksOn(plan, [], recorder.root, false);
  const goesForward = last.leaf !== undefined && ctx.sessionManager.getEntry(last.leaf) !== undefined;
  const isAgreed = await offer(ctx, recorder.store, {
    title: `Undo the rewind of ${last.about}?`,
    plan,
    remarks: [...remarks, ...(goesForward ? ["The conversation returns to where it was."] : [])],
    answers: [{ label: "Yes", answer: true, movesFiles: true }],
  });
  if (!isAgreed) return services.notices.notify("Nothing was changed.");
  const leaf = goesForward && last.leaf ? await navigate(last.leaf, ctx, rewinds) : undefined;
  await rewinds.make(
    rewinds.agree(plan, { about: last.about, undoes: last.id, leaf, remarks: [...remarkOnKept(plan), ...remarks] }),
  );
}

/** Returns the entry to come back to. */
async function navigate(target: string, ctx: ExtensionCommandContext, rewinds: Rewinds): Promise<string | undefined> {
  // Pi goes to the entry before a message, so the way back needs one of another kind.
  rewinds.services.pi.appendEntry(RETURN_ENTRY, undefined);
  const leaf = ctx.sessionManager.getLeafId() ?? undefined;
  rewinds.isNavigating = true;
  try {
    const { cancelled } = await ctx.navigateTree(target);
    if (cancelled) throw new Error("Another extension kept the conversation where it is, so nothing was changed.");
    return leaf;
  } finally {
    rewinds.isNavigating = false;
  }
}
