import { existsSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { actorOf } from "../../lib/conversation/actor.ts";
import { readText } from "../../lib/fs/text-file.ts";
import type { Services } from "../../lib/hub/services.ts";
import { Problem } from "../../lib/input/problem.ts";
import { identityOf, isAlive } from "../../lib/runtime/process.ts";
import type { Schema, Store } from "../../lib/store/store.ts";
import { type Credentials, credentials } from "./ilink/login.ts";

export const schema: Schema = {
  name: "wechat",
  migrations: ["CREATE TABLE wechat_holder (process TEXT NOT NULL, name TEXT NOT NULL) STRICT"],
};

/** The stored login, and which one Pi may use it. */
export class Account {
  readonly dir: string;
  readonly #file: string;
  readonly #services: Services;
  readonly #store: Store;

  constructor(services: Services, store: Store) {
    this.dir = join(services.session.agentDir, "wechat");
    this.#file = join(this.dir, "credentials.json");
    this.#services = services;
    this.#store = store;
  }

  /** A file that is not as it was written is no login, and the next one replaces it. */
  read(): Credentials | undefined {
    try {
      return existsSync(this.#file) ? credentials.parse(JSON.parse(readText(this.#file, 64 * 1024))) : undefined;
    } catch {
      this.#services.notices.warnOnce(`${this.#file} cannot be read, so you have to log in again.`);
      return undefined;
    }
  }

  save(given: Credentials): void {
    mkdirSync(this.dir, { recursive: true, mode: 0o700 });
    writeFileAtomic.sync(this.#file, JSON.stringify(given), { mode: 0o600 });
  }

  /** Attachments stay, since conversations name them. */
  forget(names = ["credentials.json", "state.json", "outbox"]): void {
    for (const name of names) rmSync(join(this.dir, name), { recursive: true, force: true });
  }

  /** The other Pi that holds the account, if one does. */
  otherHolder(): string | undefined {
    const holder = this.#store.get<{ process: string; name: string }>("SELECT * FROM wechat_holder");
    const isOthers = holder && holder.process !== identityOf(process.pid) && isAlive(holder.process);
    return isOthers ? `${holder.name}, pid ${holder.process.split(" ")[0]}` : undefined;
  }

  /** Two pollers would take each other's messages. */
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
