import type { Schema } from "../store/store.ts";

export const reviewSchema: Schema = {
  name: "review",
  migrations: [
    `CREATE TABLE reviewers (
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
  repair: "UPDATE comments SET parent = NULL WHERE (review, parent) NOT IN (SELECT review, id FROM comments)",
};
