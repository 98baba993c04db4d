// The bundler replaces this file's source, to give it the `heartbeatTimeout` of polder.config.ts.
export { DEFAULT_HEARTBEAT_TIMEOUT_MS as HEARTBEAT_TIMEOUT_MS } from '../format/limits.js';
