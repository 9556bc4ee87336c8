/** What one extension offers to the others. When the provider is absent, so is the feature. */
export interface Offers {
  plan?: {
    isOn(): boolean;
    /** The file of the plan being written, if there is one. */
    file(): string | undefined;
  };
}
