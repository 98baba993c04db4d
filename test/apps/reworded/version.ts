/** Tests copy the app, and raise this in the copy: a later deploy. */
export const version: number = 1;
