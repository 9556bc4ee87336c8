import { Hono } from "hono";
import type { RouteEnv } from "../../lib/http/envelope.ts";
import { ReadView } from "../../lib/http/read-view.ts";
import type { Memory } from "./memory.ts";
import { SCOPES } from "./note-files.ts";
import { idOf } from "./notes.ts";
import type { Overview } from "./view.ts";

const SHOWN = 500;

export function memoryPage(memory: Memory): ReadView {
  const { noteFiles, command, extension } = memory;
  const routes = new Hono<RouteEnv>().get("/state", async (c) => {
    const query = c.req.query("search")?.trim().slice(0, 500);
    const history = (await memory.history()).latest(SHOWN).map(({ splice: _lines, ...change }) => change);
    const snapshot = await noteFiles.snapshot();
    const files = SCOPES.map((scope) => {
      const { path, notes, problem } = noteFiles.file(scope);
      const isEdge = (index: number): boolean => index < SHOWN / 2 || index >= notes.length - SHOWN / 2;
      const shown = query ? memory.search(query, SHOWN, scope) : notes.filter((_, index) => isEdge(index));
      const views = shown.map((note) => {
        const injected = snapshot?.chosen.has(note) ?? false;
        return { id: idOf(note), text: note.text, heading: note.heading, injected };
      });
      return { scope, path, problem, total: notes.length, notes: views };
    });
    const injected = { here: noteFiles.allInContext() ?? null, next: snapshot?.text ?? null };
    return c.json<Overview>({ command, files, history, injected, budget: await noteFiles.budget() });
  });
  const view = new ReadView(extension, "memory", { dir: "memory/page", title: "Memory" }, routes);
  memory.onChange = () => view.send("changed", {});
  return view;
}
