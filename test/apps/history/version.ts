/** Tests copy the app, and turn this on in the copy: the next deploy. */
export const edited: boolean = false;
