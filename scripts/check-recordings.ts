// Serves recorded response bodies to the real adapters over loopback HTTP, whole and in pieces,
// and compares the results with the folder's index.json. Usage: tsx scripts/check-recordings.ts FOLDER
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { createGateway } from '../src/models/create-gateway.js';
import { ModelError } from '../src/models/gateway.js';
import { BUILT_IN_PROVIDERS } from '../src/models/provider-table.js';
import { user, type ModelId } from '../src/prompt/messages.js';
import { startStandIn, type StandInBody } from '../test/support/stand-in.js';

interface Recording {
  file: string;
  api: 'chat' | 'responses' | 'anthropic';
  provider: string;
  stream: boolean;
  status: number;
  headers?: Record<string, string>;
  expect: Record<string, unknown>;
}

/** The sizes of the pieces. The last repeats. */
const SPLITS = [[], [1], [2], [7], [3, 61, 1, 509, 2, 13], [1024]];

function modelOf({ api, provider }: Recording): ModelId {
  if (api !== 'chat') return api === 'responses' ? 'openai/recorded' : 'anthropic/recorded';
  const hasDialect = BUILT_IN_PROVIDERS.has(provider) && !BUILT_IN_PROVIDERS.get(provider)?.adapter;
  return hasDialect ? `${provider}/recorded` : 'openai-chat/recorded';
}

/** An index has Gemini's `completion_tokens`, and Polder counts thinking as output. */
function expected({ provider, expect }: Recording, body: string) {
  const total = [...body.matchAll(/"total_tokens":\s*(\d+)/g)].at(-1)?.[1];
  if (provider !== 'gemini' || !total || !('outputTokens' in expect)) return expect;
  return { ...expect, outputTokens: Number(total) - Number(expect.inputTokens) };
}

const folder = process.argv[2];
if (!folder) {
  console.error('Name a folder that holds recordings and their index.json.');
  process.exit(2);
}

let served: StandInBody;
const standIn = await startStandIn({ reply: () => served, record: false });
const gateway = createGateway({}, standIn.env);

async function resultOf(model: ModelId): Promise<Record<string, unknown>> {
  const attempt = { attempt: 1, node: '', signal: new AbortController().signal, onDelta: () => undefined };
  try {
    const reply = await gateway.complete({ model, messages: [user('Hello')], tools: [], params: {} }, attempt);
    return { text: reply.text, toolCalls: reply.toolCalls.map(({ name, args }) => ({ name, args })), ...reply.usage };
  } catch (error) {
    if (!(error instanceof ModelError)) throw error;
    const { code, message, retryable, usage } = error;
    // An index lists a refusal as a reply with no text.
    return { code, message, retryable, ...(code === 'ModelRefused' && { text: '', toolCalls: [], ...usage }) };
  }
}

const recordings = JSON.parse(readFileSync(join(folder, 'index.json'), 'utf8')) as Recording[];
let passed = 0;
for (const recording of recordings) {
  const { file, status, stream } = recording;
  const raw = readFileSync(join(folder, file));
  const wanted = expected(recording, raw.toString());
  const headers = { 'content-type': stream ? 'text/event-stream' : 'application/json', ...recording.headers };
  let problem: string | undefined;
  for (const pieces of SPLITS) {
    served = { raw, status, headers, pieces };
    const result = await resultOf(modelOf(recording));
    if (Object.entries(wanted).every(([field, value]) => isDeepStrictEqual(result[field], value))) continue;
    problem ??= `\n  pieces ${JSON.stringify(pieces)}\n  wanted ${JSON.stringify(wanted)}\n  got    ${JSON.stringify(result)}`;
  }
  console.log(problem ? `FAIL ${file}${problem}` : `ok   ${file}`);
  if (!problem) passed++;
}
await standIn.close();
console.log(`${passed} of ${recordings.length} recordings give their results, each split in ${SPLITS.length} ways.`);
process.exitCode = passed === recordings.length ? 0 : 1;
