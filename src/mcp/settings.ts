// Where an MCP server is. Settings name environment variables, and never hold their values.
import { AgentError } from '../core/failure.js';

/** A server that the worker starts, and talks to over stdio. */
export interface McpStdioSettings {
  command: string;
  args?: readonly string[];
  /** The worker's variables that the server gets, beside the likes of PATH and HOME. */
  env?: readonly string[];
}

/** A server that is reached over streamable HTTP, or over the older HTTP with server-sent events. */
export type McpHttpSettings = ({ url: string } | { urlEnv: string }) & {
  /** The variable that holds a bearer token. */
  bearerEnv?: string;
  /** For each header, the variable that holds its value. */
  headerEnv?: Readonly<Record<string, string>>;
};

/** An MCP server. `name` is for messages. */
export type McpServerSettings = { name: string } & (McpStdioSettings | McpHttpSettings);

const MIN_SECRET_CHARACTERS = 8;

function variablesOf(server: McpServerSettings): string[] {
  if ('command' in server) return [...(server.env ?? [])];
  const names = ['urlEnv' in server ? server.urlEnv : undefined, server.bearerEnv];
  return [...names, ...Object.values(server.headerEnv ?? {})].filter((name) => name !== undefined);
}

export function variable(server: McpServerSettings, name: string): string {
  const value = process.env[name];
  if (value) return value;
  throw new AgentError(
    'InvalidConfig',
    `The MCP server "${server.name}" needs the variable ${name}, which is not set.`,
  );
}

/** A server may quote a key in an error, which would then reach the history and the model. */
export function withoutSecrets(text: string, server: McpServerSettings): string {
  return variablesOf(server).reduce((cleaned, name) => {
    const secret = (process.env[name] ?? '').trim().replace(/^(Bearer|Basic|Token) +/i, '');
    return secret.length < MIN_SECRET_CHARACTERS ? cleaned : cleaned.replaceAll(secret, () => `$${name}`);
  }, text);
}
