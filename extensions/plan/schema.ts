import type { Schema } from "../../lib/store/store.ts";

export const schema: Schema = {
  name: "plan",
  migrations: [
    `CREATE TABLE plans (
       id TEXT PRIMARY KEY,
       file TEXT NOT NULL,
       title TEXT NOT NULL,
       status TEXT NOT NULL,
       updatedAt INTEGER NOT NULL
     ) STRICT;
     CREATE TABLE plan_revisions (
       plan TEXT NOT NULL,
       number INTEGER NOT NULL,
       markdown TEXT NOT NULL,
       text TEXT NOT NULL, -- as rendered then: comments count their offsets in it
       createdAt INTEGER NOT NULL,
       PRIMARY KEY (plan, number)
     ) STRICT;`,
    `ALTER TABLE plans ADD COLUMN guest TEXT;
     ALTER TABLE plans ADD COLUMN decision TEXT;`,
  ],
  repair: "UPDATE plans SET status = 'draft' WHERE status = 'pending' AND id NOT IN (SELECT plan FROM plan_revisions)",
};
