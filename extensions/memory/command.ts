import type { ReadView } from "../../lib/http/read-view.ts";
import { Problem } from "../../lib/input/problem.ts";
import { validate } from "../../lib/input/validate.ts";
import { count, joinPresent, sanitizeLine } from "../../lib/text/format.ts";
import type { Memory, Outcome } from "./memory.ts";
import { CHANGE_MESSAGE, messageOfSnapshot, SCOPES, sourceOf } from "./note-files.ts";
import { idOf } from "./notes.ts";
import { entryOf, memoryBlock } from "./snapshot.ts";
import { describeFound, describeOutcome, headingSuffix, noteText } from "./text.ts";
import type { Scope } from "./view.ts";

const LISTED = 10;
/** A bare "global" is not a flag, since a note may begin with that word. */
const GLOBAL = /^(?:--global|-g|global:)(?:\s+|$)/i;

export async function runCommand(argument: string, memory: Memory, page: () => Promise<ReadView>): Promise<void> {
  const { command } = memory;
  const { notices } = memory.extension;
  const [word = ""] = argument.split(/\s/, 1);
  const rest = argument.slice(word.length).trim();
  const writer = memory.writer({ isPerson: true });
  const usage = (form: string): Problem => new Problem(400, `Write it as ${command} ${form}.`);

  switch (word) {
    case "":
      return (await page()).open();
    case "list":
      return notices.notify(SCOPES.map((scope) => describeFile(memory, scope)).join("\n"));
    case "search":
      if (!rest) throw usage("search <words>");
      return notices.notify(describeFound(memory, rest, undefined, false));
    case "add": {
      const text = validate(noteText, rest.replace(GLOBAL, ""));
      if (!text) throw usage("add [--global] <text>");
      const outcome = await memory.add(GLOBAL.test(rest) ? "global" : "project", text, writer);
      return outcome.isChanged
        ? report(memory, outcome)
        : notices.notify(`That is noted already: ${sanitizeLine(outcome.now ?? "")}${headingSuffix(outcome)}`);
    }
    case "forget":
      if (!rest) throw usage("forget <id>");
      return report(memory, await memory.forget(rest, writer));
    case "undo": {
      if (!/^(?:#?\d{1,9})?$/.test(rest)) throw usage("undo [number]");
      const outcome = await memory.undo(rest ? Number(rest.replace("#", "")) : undefined, writer);
      if (outcome.isChanged) return report(memory, outcome, "Undone. ");
      const note = sanitizeLine(outcome.was ?? "", 100);
      return notices.notify(
        `Nothing to undo: "${note}" ${outcome.why}. The next undo takes the change before.`,
        "warning",
      );
    }
    case "edit":
      if (!/^(?:|project|(?:--)?global|-g)$/.test(rest)) throw usage("edit [--global]");
      return edit(memory, rest.includes("g") ? "global" : "project");
    case "refresh":
      return refresh(memory);
    default:
      throw new Problem(400, `There is no ${command} ${sanitizeLine(word, 40)}. See ${command} help.`);
  }
}

/** Notifies the person of their change, and the model too if the conversation has begun. */
function report({ extension }: Memory, outcome: Outcome, lead = ""): void {
  extension.notices.notify(lead + describeOutcome(outcome));
  const { scope, was, now, heading } = outcome;
  const hasBegun = extension.session.ctx.sessionManager.getBranch().some(({ type }) => type === "message");
  if (!hasBegun) return;
  const lines = [
    was !== null && `The user has withdrawn the note ${idOf({ scope, text: was })}. Do not rely on it.`,
    now !== null &&
      `The user has added a note:\n${memoryBlock(scope, [...(heading ? [`# ${heading}`] : []), entryOf({ scope, text: now })])}`,
  ];
  const message = { customType: CHANGE_MESSAGE, content: joinPresent("\n", lines), display: false };
  extension.pi.sendMessage(message, { triggerTurn: false });
}

async function refresh({ noteFiles, extension }: Memory): Promise<void> {
  const [given, snapshot] = [noteFiles.snapshotInContext(), await noteFiles.snapshot()];
  if (given === undefined && !snapshot) return extension.notices.notify("There are no notes yet.");
  const text = snapshot?.text ?? "There are no notes.";
  if (given?.endsWith(text)) return extension.notices.notify("This conversation has the notes as they are.");
  const content = given === undefined ? text : `This replaces the earlier notes. ${text}`;
  extension.pi.sendMessage(messageOfSnapshot(content), { triggerTurn: false });
  extension.notices.notify("This conversation now has the notes as they are.");
}

async function edit(memory: Memory, scope: Scope): Promise<void> {
  const { noteFiles, command } = memory;
  const { session, notices } = memory.extension;
  const file = noteFiles.file(scope);
  if (file.problem) throw new Problem(409, file.problem);
  const before = file.lines.join("").replace(/\r\n?/g, "\n");
  const edited = await session.ctx.ui.editor(file.path, before);
  if (edited === undefined || edited.trim() === before.trim()) return;
  const ending = sourceOf(file).includes("\r\n") ? "\r\n" : "\n";
  if (await memory.rewrite(file, file.bom + `${edited.trimEnd()}\n`.replaceAll("\n", ending))) {
    return notices.notify(`Saved. ${command} refresh gives it to this conversation.`);
  }
  session.ctx.ui.setEditorText(edited);
  throw new Problem(409, "Nothing was saved, because the file changed meanwhile. Your text is in the prompt's editor.");
}

function describeFile({ noteFiles }: Memory, scope: Scope): string {
  const { path, notes, problem } = noteFiles.file(scope);
  const latest = notes.slice(-LISTED).map((note) => `  ${idOf(note)} ${sanitizeLine(note.text, 68)}`);
  const size = `${count(notes.length, `${scope} note`)}${notes.length > LISTED ? `, the last ${LISTED}` : ""}`;
  return problem ?? [`${size}: ${path}`, ...latest].join("\n");
}
