import type { Schema } from "../../lib/store.ts";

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
     ) STRICT;
     CREATE TABLE reviewers (
       id TEXT PRIMARY KEY,
       review TEXT NOT NULL,
       name TEXT NOT NULL,
       nameKey TEXT NOT NULL,
       UNIQUE (review, nameKey)
     ) STRICT;
     CREATE TABLE comments (
       review TEXT NOT NULL,
       id TEXT NOT NULL,
       parent TEXT,
       authorId TEXT NOT NULL,
       author TEXT NOT NULL,
       role TEXT NOT NULL,
       kind TEXT NOT NULL,
       text TEXT NOT NULL,
       replacement TEXT,
       quote TEXT,
       revision INTEGER NOT NULL,
       spanStart INTEGER,
       spanEnd INTEGER,
       postKey TEXT, -- the page's own id for a post, which makes a retry harmless
       resolved INTEGER NOT NULL DEFAULT 0,
       sent INTEGER NOT NULL DEFAULT 0,
       edited INTEGER NOT NULL DEFAULT 0,
       deleted INTEGER NOT NULL DEFAULT 0,
       createdAt INTEGER NOT NULL,
       PRIMARY KEY (review, id),
       UNIQUE (review, authorId, postKey)
     ) STRICT;`,
  ],
};
