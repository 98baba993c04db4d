import { fileURLToPath } from 'node:url';

export const COMMIT = '53836f9700bd17ecbb404d75df7feeeed9cbc412';
export const APP = fileURLToPath(new URL('app', import.meta.url));
