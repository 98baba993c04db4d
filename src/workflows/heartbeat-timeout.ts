// The bundler replaces this file's source, to give it the `heartbeatTimeout` of polder.config.ts.
export { HEARTBEAT_TIMEOUT_MS, ONCE_HEARTBEAT_TIMEOUT_MS } from '../format/limits.js';
