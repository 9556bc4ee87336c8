import type { SimpleGitOptions } from "simple-git";

/** Where git finds its configuration and its programs. Not `GIT_DIR` and its like, which would lead to another repository. */
const INHERITED =
  /^GIT_(?:CONFIG_(?:GLOBAL|SYSTEM|NOSYSTEM|PARAMETERS|COUNT|KEY_\d+|VALUE_\d+)|ATTR_NOSYSTEM|EXEC_PATH|LFS_SKIP_SMUDGE)$/;

/** The person's variables that configure git. `git.env()` replaces the whole environment, so its callers pass these on. */
export function configVariables(): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED.test(name)));
}

/** simple-git drops every `GIT_` variable that it is not told to allow. This allows the person's, beside the given ones. */
export function allowing(
  config: string[],
  variables: string[],
): Pick<SimpleGitOptions, "unsafe" | "allowConfig" | "allowEnvironment"> {
  const inherited = configVariables();
  const keys = Object.entries(inherited).flatMap(([name, key = ""]) => (name.startsWith("GIT_CONFIG_KEY_") ? key : []));
  return {
    unsafe: { allowUnsafeCustomBinary: true, allowUnsafeConfigPaths: true, allowUnsafeConfigEnvCount: true },
    allowConfig: [...config, ...keys],
    allowEnvironment: [...variables, ...Object.keys(inherited)],
  };
}
