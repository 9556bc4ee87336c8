import type { Schema } from "../../lib/store/store.ts";

export const schema: Schema = {
  name: "document",
  migrations: [
    `CREATE TABLE documents (
       id TEXT PRIMARY KEY,
       key TEXT NOT NULL UNIQUE,
       title TEXT NOT NULL,
       file TEXT, -- null for an answer
       form TEXT NOT NULL,
       openedAt INTEGER NOT NULL
     ) STRICT;
     CREATE TABLE document_revisions (
       document TEXT NOT NULL,
       number INTEGER NOT NULL,
       markdown TEXT NOT NULL,
       text TEXT NOT NULL, -- as rendered then: comments count their offsets in it
       PRIMARY KEY (document, number)
     ) STRICT;
     CREATE TABLE document_readers (
       document TEXT NOT NULL,
       reviewer TEXT NOT NULL,
       firstRevision INTEGER NOT NULL,
       PRIMARY KEY (document, reviewer)
     ) STRICT;`,
  ],
};
