import type { Schema } from "../../store/store.ts";

export const shareSchema: Schema = {
  name: "share",
  migrations: [
    `CREATE TABLE shares (
       review TEXT PRIMARY KEY,
       mount TEXT NOT NULL,
       openCommand TEXT NOT NULL,
       address TEXT NOT NULL,
       interface TEXT,
       port INTEGER NOT NULL,
       tunnel TEXT,
       holder TEXT, -- the process that serves the links, if one does
       lease TEXT, -- the session in that process
       expiresAt INTEGER NOT NULL -- that of its newest link
     ) STRICT;
     CREATE TABLE shareLinks (
       review TEXT NOT NULL,
       id TEXT NOT NULL,
       token TEXT NOT NULL,
       origin TEXT NOT NULL,
       tunnel TEXT,
       expiresAt INTEGER NOT NULL,
       PRIMARY KEY (review, id)
     ) STRICT;`,
  ],
  repair: "DELETE FROM shareLinks WHERE review NOT IN (SELECT review FROM shares)",
};
