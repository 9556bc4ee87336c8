import type { Schema } from "../../../lib/store/store.ts";

export const schema: Schema = {
  name: "worktree",
  migrations: [
    "CREATE TABLE approved_setups (command TEXT NOT NULL, asker TEXT NOT NULL) STRICT",
    "CREATE TABLE setup_answers (part TEXT PRIMARY KEY, is_wanted INTEGER NOT NULL) STRICT",
  ],
};
