/** The settings of the guard's sandbox. */
export const SANDBOX_SETTINGS = {};
