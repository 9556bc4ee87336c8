/** @typedef {{ cents: number, currency: string }} Line */

/** @param {(pair: string) => Promise<number>} fetchRate asks the provider for a pair such as "USD/EUR" */
export function createPricer(fetchRate) {
  /**
   * @param {Line[]} lines
   * @param {string} target
   */
  return async function total(lines, target) {
    const amounts = lines.map(async ({ cents, currency }) => {
      const rate = currency === target ? 1 : await fetchRate(`${currency}/${target}`);
      return Math.round(cents * rate);
    });
    return (await Promise.all(amounts)).reduce((sum, cents) => sum + cents, 0);
  };
}
