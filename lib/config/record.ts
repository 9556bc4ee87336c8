/** The settings of the guard's ceilings and record. */
export const RECORD_SETTINGS = {};
