// From a model id, the configuration and the environment to a provider that can be called.
import { messageOf } from '../core/failure.js';
import { preview, suggestion } from '../core/text.js';
import type { Endpoint } from './adapter.js';
import { ModelError } from './gateway.js';
import type { ModelsConfig } from './models-config.js';
import { BARE_DIALECT, BUILT_IN_PROVIDERS, PLAIN_DIALECT, type ProviderEntry } from './provider-table.js';

export const DEMO_PREFIX = 'demo';

function prefixesOf({ providers = {} }: ModelsConfig): string[] {
  return [...new Set([...BUILT_IN_PROVIDERS.keys(), ...Object.keys(providers), DEMO_PREFIX])];
}

/** The parts of a model id whose prefix exists. */
export function splitModelId(model: string, config: ModelsConfig): { prefix: string; name: string } {
  const [, prefix = '', name = ''] = /^([^/]+)\/(.*\S.*)$/.exec(model) ?? [];
  const prefixes = prefixesOf(config);
  if (prefixes.includes(prefix)) return { prefix, name };
  const problem = prefix
    ? `The model "${model}" has the unknown prefix "${prefix}/".${suggestion(prefix, prefixes)}`
    : `${preview(model)} is not a model id. Write provider/model, such as "openai/gpt-5".`;
  const listed = prefixes.map((known) => `${known}/`).join(', ');
  throw new ModelError('ModelFailed', `${problem} The prefixes are ${listed}. Add others in polder.config.ts.`);
}

/** The table's entry with the configuration's changes. */
export function providerEntry(prefix: string, { providers }: ModelsConfig): ProviderEntry {
  const given = Object.entries(providers?.[prefix] ?? {}).filter(([, value]) => value !== undefined);
  const own = Object.fromEntries(given) as Partial<ProviderEntry>;
  const builtIn = BUILT_IN_PROVIDERS.get(prefix);
  const like = BUILT_IN_PROVIDERS.get(own.like ?? prefix);
  const hasOwnAdapter = typeof own.adapter === 'object';
  return {
    requiresKey: !hasOwnAdapter,
    ...builtIn,
    adapter: like?.adapter,
    ...own,
    dialect: like?.dialect ?? (hasOwnAdapter ? BARE_DIALECT : PLAIN_DIALECT),
    models: like?.models,
    hosts: like?.hosts,
    modelDialects: [{ match: /^/, dialect: own.dialect ?? {} }, ...(own.modelDialects ?? [])],
  };
}

interface Setting {
  /** Errors name this, and never the value. */
  source: string;
  value: string;
}

function firstSet(candidates: readonly (readonly [string, string | undefined])[]): Setting | undefined {
  return candidates.map(([source, value]) => ({ source, value: value?.trim() ?? '' })).find(({ value }) => value);
}

function parseBaseUrl({ source, value }: Setting): URL {
  const url = URL.canParse(value) ? new URL(value) : undefined;
  if (!url || !/^https?:$/.test(url.protocol))
    throw new ModelError('ModelFailed', `${source} is not a URL. Write it with http:// or https:// in front.`);
  if (url.username || url.password)
    throw new ModelError('ModelFailed', `${source} holds a password. Give it in the provider's headers instead.`);
  return url;
}

function checkKey({ source, value }: Setting): void {
  if (/[^ -~]/.test(value))
    throw new ModelError('ModelFailed', `${source} holds a character that no key has. Copy the key again.`);
}

/** What a key function gives now. It goes only in `Authorization`: Azure would take a token in `api-key` for a wrong key. */
export async function currentKey(prefix: string, get: () => unknown): Promise<string> {
  const source = `providers.${prefix}.apiKey`;
  let given: unknown;
  try {
    given = await get();
  } catch (error) {
    throw new ModelError('ModelFailed', `The function ${source} failed: ${messageOf(error)}`, { retryable: true });
  }
  const value = typeof given === 'string' ? given.trim() : '';
  if (!value)
    throw new ModelError('ModelFailed', `The function ${source} gave no key. Have it return the key as text.`);
  checkKey({ source, value });
  return value;
}

export function findEndpoint(prefix: string, entry: ProviderEntry, env: NodeJS.ProcessEnv): Endpoint {
  const { variableStems = [prefix.toUpperCase().replace(/\W/g, '_')], hostVariable, keyHeader } = entry;
  const variables = (suffix: string): string[] => variableStems.map((stem) => `${stem}_${suffix}`);
  const read = (names: string[]): [string, string | undefined][] => names.map((name) => [name, env[name]]);
  const missing = (what: string, names: string[]): ModelError =>
    new ModelError(
      'ModelFailed',
      `${prefix}/ models need ${what}. Set ${names.join(' or ')} in the worker's environment, or in the app's .env file.`,
    );

  const { apiKey } = entry;
  const isFixed = typeof apiKey !== 'function';
  const key = isFixed ? firstSet([[`providers.${prefix}.apiKey`, apiKey], ...read(variables('API_KEY'))]) : undefined;
  if (isFixed && !key && entry.requiresKey) throw missing('a key', variables('API_KEY'));
  if (key) checkKey(key);

  const urlVariables = [...variables('BASE_URL'), ...(hostVariable ? [hostVariable.name] : [])];
  const base = firstSet([
    [`providers.${prefix}.baseUrl`, entry.baseUrl],
    ...read(urlVariables),
    ['', entry.defaultBaseUrl],
  ]);
  if (!base && typeof entry.adapter !== 'object') throw missing('a base URL', urlVariables);
  const url = base && parseBaseUrl(base);
  const path = url?.pathname.replace(/\/+$/, '') ?? '';
  const apiPath = hostVariable && base?.source === hostVariable.name ? hostVariable.path : '';
  return {
    prefix,
    baseUrl: url ? url.origin + path + (path.endsWith(apiPath) ? '' : apiPath) : '',
    apiKey: key?.value,
    headers: { ...(key && keyHeader && { [keyHeader]: key.value }), ...entry.headers },
    query: Object.fromEntries(url?.searchParams ?? []),
    ...(entry.fetch && { fetch: entry.fetch }),
  };
}

/** Why a model cannot be served here, in one line with the remedy, or nothing if it can. It makes no request. */
export function modelProblem(model: string, config: ModelsConfig, env: NodeJS.ProcessEnv): string | undefined {
  try {
    const { prefix } = splitModelId(model, config);
    if (prefix !== DEMO_PREFIX) findEndpoint(prefix, providerEntry(prefix, config), env);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}
