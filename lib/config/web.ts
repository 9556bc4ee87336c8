/** The settings of the web-access extension. */
export const WEB_SETTINGS = {};
