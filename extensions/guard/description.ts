/** Added to the description of Pi's `bash` where there is a sandbox, so that the model need not learn its rules by failing. */
export const SANDBOX_RULES =
  "Commands run in a sandbox: they can write the workspace, a private /tmp that lasts and that read and write share, and a private copy of tools' caches under ~. " +
  "Background jobs keep running, and later commands and the user's browser reach their ports. " +
  "The user is asked when a command reaches a new host or a local service, or when git or gh needs their login, so just run it; " +
  'only if the sandbox blocks it, add a first line "# outside-sandbox: <why>".';
