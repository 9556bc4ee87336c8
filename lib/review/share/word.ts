/** Whether `word` can follow `share` in a command. An address has a dot or a colon, so `/plan share state` is a request. */
export function isShareWord(word: string): boolean {
  return /^(?:resume|tunnel|localhost|\S*[.:]\S*)$/.test(word);
}
