// What a model at an address can be relied on to do.
import type { Dialect, FullDialect } from './dialect.js';
import type { ProviderEntry } from './provider-table.js';

/** Open models bring their chat template to whatever server runs them. */
const OPEN_MODELS: NonNullable<ProviderEntry['models']> = [
  { match: /(mi[sx]|mini|code|dev|magi|pix|vox)s?tral/i, dialect: { alternatingRoles: true, shortCallIds: true } },
  { match: /gemma/i, dialect: { alternatingRoles: true } },
];

const OPENAI_MODEL = /(^|\/)(gpt-\d|o\d|chatgpt)/;

function isTrusted({ trusted, hosts }: ProviderEntry, baseUrl: string): boolean {
  return trusted ?? hosts?.test(new URL(baseUrl).hostname) ?? false;
}

/** A compatible server may answer 200 to a field that it ignores, so each is backed by something that it cannot ignore. */
function doubts({ toolChoice, mayLackResponses }: FullDialect, name: string): Partial<FullDialect> {
  return {
    toolChoice: toolChoice === 'named' ? 'required' : toolChoice,
    mayIgnoreSchema: true,
    formatStopsCalls: true,
    hidesCutOff: true,
    // Ollama ignores the newer name. Azure's deployments have names that tell nothing.
    ...(!mayLackResponses && !OPENAI_MODEL.test(name) && { outputLimitField: 'max_tokens' }),
  };
}

/** The table's dialect, less what a server at an unknown address may ignore, and then the configuration's changes. */
export function dialectOf(entry: ProviderEntry, name: string, baseUrl: string): FullDialect {
  const matching = (rules: ProviderEntry['models'] = []): Partial<Dialect> =>
    rules.filter(({ match }) => name.search(match) >= 0).reduce((sum, rule) => ({ ...sum, ...rule.dialect }), {});
  const { adapter = 'chat' } = entry;
  const listed = { ...entry.dialect, ...matching(entry.models) };
  if (typeof adapter === 'object') return { ...listed, ...adapter.dialect, ...matching(entry.modelDialects) };
  return {
    ...listed,
    ...matching(OPEN_MODELS),
    ...(!isTrusted(entry, baseUrl) && doubts(listed, name)),
    ...matching(entry.modelDialects),
    // A URL that names a deployment is of Azure's older API, which has no Responses there.
    protocol: listed.mayLackResponses && baseUrl.includes('/deployments/') ? 'chat' : adapter,
  };
}
