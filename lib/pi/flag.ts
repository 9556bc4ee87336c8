/** Pi takes the word after an extension's flag as its value and, for a boolean flag, drops it. */
export function swallowedWord(flag: string): string | undefined {
  const at = process.argv.indexOf(`--${flag}`);
  const next = at < 0 ? undefined : process.argv[at + 1];
  return next && !/^[-@]/.test(next) ? next : undefined;
}
