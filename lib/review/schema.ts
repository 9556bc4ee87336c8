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
    `ALTER TABLE comments ADD COLUMN held INTEGER NOT NULL DEFAULT 0;
     CREATE INDEX comments_by_id ON comments (id);
     CREATE INDEX comments_by_number ON comments (CAST(substr(id, 2) AS INTEGER));
     ALTER TABLE reviewers ADD COLUMN verdict TEXT;
     ALTER TABLE reviewers ADD COLUMN version TEXT;
     CREATE TABLE drafts (
       review TEXT NOT NULL,
       author TEXT NOT NULL,
       slot TEXT NOT NULL,
       tab TEXT NOT NULL, -- empty for what all of a person's tabs share
       value TEXT NOT NULL, -- JSON
       PRIMARY KEY (review, author, slot, tab)
     ) STRICT;
     CREATE TABLE images (
       review TEXT NOT NULL,
       id TEXT PRIMARY KEY,
       comment TEXT,
       mimeType TEXT NOT NULL,
       data TEXT NOT NULL -- base64
     ) STRICT;
     CREATE INDEX images_by_comment ON images (review, comment);`,
  ],
  repair: "UPDATE comments SET parent = NULL WHERE (review, parent) NOT IN (SELECT review, id FROM comments)",
};
