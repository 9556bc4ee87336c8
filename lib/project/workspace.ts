import { homedir } from "node:os";
import { isUnder, realLocation } from "../fs/path.ts";
import { type Checkout, findCheckout } from "../git/checkout.ts";

/** The folder that the agent works in: the checkout around `cwd`, or else `cwd` itself. */
export function workspaceOf(cwd: string): Checkout {
  const [found, real] = [findCheckout(cwd), realLocation(cwd)];
  // A repository of dotfiles would make the whole home directory the workspace.
  return found && (found.top === real || !holdsHome(found.top)) ? found : { top: real };
}

/** Such a folder is full of what runs later and of other projects, so it is not the agent's to write. */
export function holdsHome(dir: string): boolean {
  return isUnder(dir, realLocation(homedir()));
}
