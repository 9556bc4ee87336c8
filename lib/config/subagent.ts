/** The settings of the subagent extension. */
export const SUBAGENT_SETTINGS = {};
