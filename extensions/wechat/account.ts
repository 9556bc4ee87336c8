import { existsSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { actorOf } from "../../lib/conversation/actor.ts";
import { readJsonFile } from "../../lib/fs/json-file.ts";
import type { Needs } from "../../lib/hub/extension.ts";
import { Problem } from "../../lib/input/problem.ts";
import { identityOf, isAlive } from "../../lib/runtime/process.ts";
import type { Schema, Store } from "../../lib/store/store.ts";
import { type Credentials, credentials } from "./ilink/login.ts";

export const schema: Schema = {
  name: "wechat",
  migrations: ["CREATE TABLE wechat_holder (process TEXT NOT NULL, name TEXT NOT NULL) STRICT"],
};

type AccountServices = Needs<"session" | "notices">;

/** The stored login, and which one Pi may use it. */
export class Account {
  readonly dir: string;
  readonly #file: string;
  readonly #services: AccountServices;
  readonly #store: Store;

  constructor(services: AccountServices, store: Store) {
    this.dir = join(services.session.agentDir, "wechat");
    this.#file = join(this.dir, "credentials.json");
    this.#services = services;
    this.#store = store;
  }

  /** An invalid file counts as no login, and the next login replaces it. */
  read(): Credentials | undefined {
    if (!existsSync(this.#file)) return undefined;
    const { data } = credentials.safeParse(readJsonFile(this.#file));
    if (!data) this.#services.notices.warnOnce(`${this.#file} cannot be read, so you have to log in again.`);
    return data;
  }

  save(given: Credentials): void {
    mkdirSync(this.dir, { recursive: true, mode: 0o700 });
    writeFileAtomic.sync(this.#file, JSON.stringify(given), { mode: 0o600 });
  }

  /** Keeps the attachments, since conversations refer to them. */
  forget(): void {
    for (const name of ["credentials.json", "state.json", "outbox"])
      rmSync(join(this.dir, name), { recursive: true, force: true });
  }

  /** The other Pi that holds the account, if one does. */
  otherHolder(): string | undefined {
    const holder = this.#store.get<{ process: string; name: string }>("SELECT * FROM wechat_holder");
    const isOthers = holder && holder.process !== identityOf(process.pid) && isAlive(holder.process);
    return isOthers ? `${holder.name}, pid ${holder.process.split(" ")[0]}` : undefined;
  }

  /** Locks the account to this process, since two pollers would take each other's messages. */
  hold(): void {
    this.#store.transaction(() => {
      const other = this.otherHolder();
      if (other) throw new Problem(409, `Another Pi holds the WeChat account (${other}). Stop it there first.`);
      const { process = "", name } = actorOf(this.#services.session);
      this.#store.run("DELETE FROM wechat_holder");
      this.#store.run("INSERT INTO wechat_holder VALUES (?, ?)", process, name);
    });
  }

  release(): void {
    this.#store.run("DELETE FROM wechat_holder WHERE process = ?", identityOf(process.pid) ?? "");
  }
}
