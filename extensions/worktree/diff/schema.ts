import type { Schema } from "../../../lib/store/store.ts";

export const diffSchema: Schema = {
  name: "diff",
  migrations: [
    `CREATE TABLE diff_reviews (id TEXT PRIMARY KEY, subject TEXT NOT NULL) STRICT;
     CREATE INDEX diff_reviews_by_subject ON diff_reviews (subject);
     CREATE TABLE diff_anchors (
       id INTEGER PRIMARY KEY, -- a comment's revision
       digest TEXT NOT NULL UNIQUE,
       path TEXT NOT NULL,
       side TEXT NOT NULL,
       text TEXT NOT NULL -- that side as it was then, as JSON
     ) STRICT;`,
    `ALTER TABLE diff_reviews ADD COLUMN base TEXT; -- a commit or a ref; empty before the first commit
     CREATE TABLE diff_key (key TEXT NOT NULL) STRICT;
     CREATE TABLE diff_looks (
       review TEXT NOT NULL,
       person TEXT NOT NULL,
       path TEXT NOT NULL, -- empty in the row that says when they last looked at all
       slot TEXT NOT NULL, -- 'last', or 'next' for what counts as that from their next visit on
       version TEXT NOT NULL,
       snapshot TEXT,
       viewed INTEGER NOT NULL,
       at INTEGER NOT NULL,
       PRIMARY KEY (review, person, path, slot)
     ) STRICT;
     CREATE TABLE diff_snapshots (digest TEXT PRIMARY KEY, mode TEXT NOT NULL, bytes BLOB NOT NULL) STRICT;
     CREATE TABLE diff_reverts (
       id INTEGER PRIMARY KEY AUTOINCREMENT,
       review TEXT NOT NULL,
       dir TEXT NOT NULL,
       path TEXT NOT NULL,
       what TEXT NOT NULL,
       at INTEGER NOT NULL
     ) STRICT;
     CREATE TABLE diff_reverted_files (
       revert INTEGER NOT NULL,
       path TEXT NOT NULL,
       bytes BLOB, -- what was there; null if nothing was
       mode INTEGER, -- its permissions; null for a symlink
       became TEXT NOT NULL, -- the digest of what the revert left there
       PRIMARY KEY (revert, path)
     ) STRICT;`,
    `CREATE TABLE diff_released (
       review TEXT NOT NULL,
       path TEXT NOT NULL,
       version TEXT NOT NULL, -- the one that the owner has let reviewers see
       PRIMARY KEY (review, path)
     ) STRICT;`,
  ],
};
