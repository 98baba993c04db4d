// A copy of this app has it true, and stands for the next deploy.
export const edited: boolean = false;
