// An HTTP API over a client, for any framework that takes a fetch-style handler.
export { createHandler, type HandlerOptions } from './http/create-handler.js';
export type { HttpUser } from './http/user.js';
