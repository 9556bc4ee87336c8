import { join } from "node:path";
import { applyEdits, modify } from "jsonc-parser";
import writeFileAtomic from "write-file-atomic";
import { Problem } from "../problem.ts";
import { readSettingsFiles } from "./files.ts";

/** Changes one of the person's settings, and keeps the rest of the file as it was. `inner` leads into its value. */
export function editSetting(
  agentDir: string,
  name: string,
  inner: string[],
  change: (current: unknown) => unknown,
): void {
  const [file] = readSettingsFiles(agentDir);
  if (!file || file.problem) throw new Problem(409, `Nothing was saved. ${file?.problem}`);
  const path = [...(name in file.values ? [name] : name.split(".")), ...inner];
  const current = path.reduce<unknown>(
    (value, key) => (value as Record<string, unknown> | undefined)?.[key],
    file.values,
  );
  const text = file.text?.trim() ? file.text : "{}\n";
  const formattingOptions = { insertSpaces: !/^\t/m.test(text), tabSize: /^ +/m.exec(text)?.[0].length ?? 2 };
  const edited = applyEdits(text, modify(text, path, change(current), { formattingOptions }));
  writeFileAtomic.sync(join(agentDir, "belay.json"), edited, { mode: 0o600 });
}
