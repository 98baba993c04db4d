// A tiny llama with seeded random weights, so that a real llama-server can run with no download.
// It reads nothing. At temperature 0 it gives one answer and ends its turn, or else calls a tool if it must.

const WIDTH = 32;
const FEED_FORWARD = 64;
const CONTEXT = 32_768;
const ALIGNMENT = 32;

// ChatML with Hermes-style calls. llama-server works out its call parser and grammar from this.
const CHAT_TEMPLATE = String.raw`
{%- if tools %}
  {{- '<|im_start|>system\nYou may call these tools:\n<tools>\n' }}
  {%- for tool in tools %}{{- tool | tojson }}{{- '\n' }}{%- endfor %}
  {{- '</tools>\nCall one so:\n<tool_call>\n{"name": NAME, "arguments": OBJECT}\n</tool_call><|im_end|>\n' }}
{%- endif %}
{%- for message in messages %}
  {%- if message.role == 'tool' %}
    {{- '<|im_start|>user\n<tool_response>\n' + message.content + '\n</tool_response>' }}
  {%- else %}
    {{- '<|im_start|>' + message.role + '\n' + (message.content or '') }}
    {%- for call in message.tool_calls or [] %}
      {%- if message.content or not loop.first %}{{- '\n' }}{%- endif %}
      {{- '<tool_call>\n{"name": "' + call.function.name + '", "arguments": ' }}
      {{- call.function.arguments | tojson }}
      {{- '}\n</tool_call>' }}
    {%- endfor %}
  {%- endif %}
  {{- '<|im_end|>\n' }}
{%- endfor %}
{%- if add_generation_prompt %}{{- '<|im_start|>assistant\n' }}{%- endif %}`.trim();

export const ANSWER = '{"rain":true}';

// The vocabulary: a few markers, printable ASCII, and a fallback token for each byte.
const KIND = { normal: 1, unknown: 2, control: 3, userDefined: 4, byte: 6 };
const range = (length, make) => Array.from({ length }, (_, at) => make(at));
const tokens = [
  { text: '<unk>', kind: KIND.unknown },
  ...['<s>', '<|im_end|>', '<|im_start|>'].map((text) => ({ text, kind: KIND.control })),
  ...['<tool_call>', '</tool_call>', ANSWER].map((text) => ({ text, kind: KIND.userDefined })),
  // SentencePiece writes a space as U+2581.
  ...range(95, (at) => ({ text: at ? String.fromCharCode(32 + at) : '\u2581', kind: KIND.normal })),
  ...range(256, (at) => ({ text: `<0x${at.toString(16).toUpperCase().padStart(2, '0')}>`, kind: KIND.byte })),
];
const idOf = (text) => tokens.findIndex((token) => token.text === text);
const NEWLINE = '<0x0A>';

/** Roughly the token's logit, wherever it stands. */
function bias(text) {
  if (text === '<|im_end|>') return 2;
  if (text === '<tool_call>') return 0.5;
  if (/^[a-z]$/.test(text)) return 0;
  if (text === '"') return 1;
  // These are rare in text. Their order matters under a grammar, when few tokens are allowed.
  if (/^[,}\]]$/.test(text)) return -1;
  if (/^[0-9]$/.test(text)) return -3;
  return text.length === 1 || text === NEWLINE || text === '</tool_call>' ? -7 : -20;
}

/** Mulberry32, scaled to (-size, size). */
let state = 1;
function noise(size) {
  state = (state + 0x6d2b79f5) >>> 0;
  let mixed = Math.imul(state ^ (state >>> 15), state | 1);
  mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
  return (((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 31 - 1) * size;
}

const matrix = (name, columns, rows, value = () => noise(0.02)) => ({
  name,
  shape: [columns, rows],
  values: range(rows * columns, (at) => value(Math.floor(at / columns), at % columns)),
});
const ones = (name) => ({ name, shape: [WIDTH], values: range(WIDTH, () => 1) });

/** Changes to a logit right after one token. */
const HABITS = [
  { after: NEWLINE, next: '<|im_end|>', change: -15 }, // No reply is empty.
  { after: NEWLINE, next: ANSWER, change: 25 },
  { after: ANSWER, next: '<|im_end|>', change: 15 },
  { after: ANSWER, next: '<tool_call>', change: 10 },
  { after: '<tool_call>', next: NEWLINE, change: 20 }, // This sets off the server's grammar for a call.
  { after: '}', next: '</tool_call>', change: 20 }, // One call, not an endless list of them.
  { after: '</tool_call>', next: '<|im_end|>', change: 15 },
];

// Column 0 of every embedding is large, so after the RMS norm it is near sqrt(WIDTH) and acts as a bias term.
// The next columns each mark the token that a habit follows, and the rest are noise.
const SCALE = Math.sqrt(WIDTH);
function embedding(id, column) {
  if (column === 0) return SCALE;
  const habit = HABITS[column - 1];
  return habit ? Number(tokens[id].text === habit.after) : noise(0.3);
}
function output(id, column) {
  if (column === 0) return bias(tokens[id].text) / SCALE;
  const habit = HABITS[column - 1];
  return habit ? Number(tokens[id].text === habit.next) * habit.change : noise(0.3);
}

const tensors = [
  matrix('token_embd.weight', WIDTH, tokens.length, embedding),
  ones('blk.0.attn_norm.weight'),
  ...['q', 'k', 'v', 'output'].map((part) => matrix(`blk.0.attn_${part}.weight`, WIDTH, WIDTH)),
  ones('blk.0.ffn_norm.weight'),
  ...['gate', 'up'].map((part) => matrix(`blk.0.ffn_${part}.weight`, WIDTH, FEED_FORWARD)),
  matrix('blk.0.ffn_down.weight', FEED_FORWARD, WIDTH),
  ones('output_norm.weight'),
  matrix('output.weight', WIDTH, tokens.length, output),
];

// GGUF version 3, little-endian: header, metadata, tensor list, aligned tensor data.
function fixed(size, write) {
  return (value) => {
    const bytes = Buffer.alloc(size);
    bytes[write](size === 8 ? BigInt(value) : value);
    return bytes;
  };
}
const u32 = fixed(4, 'writeUInt32LE');
const u64 = fixed(8, 'writeBigUInt64LE');
const f32 = fixed(4, 'writeFloatLE');
const string = (text) => Buffer.concat([u64(Buffer.byteLength(text)), Buffer.from(text)]);
const padded = (bytes) => Buffer.concat([bytes], Math.ceil(bytes.length / ALIGNMENT) * ALIGNMENT);

/** Each type's number in the format, and its encoder. */
const TYPES = {
  u32: [4, u32],
  i32: [5, fixed(4, 'writeInt32LE')],
  f32: [6, f32],
  bool: [7, (value) => Buffer.of(Number(value))],
  string: [8, string],
};
const ARRAY_TYPE = 9;
const F32_TENSOR = 0;

function entry(key, type, value) {
  const [number, encode] = TYPES[type];
  const body = Array.isArray(value)
    ? [u32(ARRAY_TYPE), u32(number), u64(value.length), ...value.map((item) => encode(item))]
    : [u32(number), encode(value)];
  return Buffer.concat([string(key), ...body]);
}

const metadata = [
  entry('general.architecture', 'string', 'llama'),
  entry('general.name', 'string', 'tiny-noise'),
  entry('llama.context_length', 'u32', CONTEXT),
  entry('llama.embedding_length', 'u32', WIDTH),
  entry('llama.feed_forward_length', 'u32', FEED_FORWARD),
  entry('llama.block_count', 'u32', 1),
  entry('llama.attention.head_count', 'u32', 1),
  entry('llama.attention.layer_norm_rms_epsilon', 'f32', 1e-5),
  entry('tokenizer.ggml.model', 'string', 'llama'),
  entry(
    'tokenizer.ggml.tokens',
    'string',
    tokens.map(({ text }) => text),
  ),
  entry(
    'tokenizer.ggml.token_type',
    'i32',
    tokens.map(({ kind }) => kind),
  ),
  entry(
    'tokenizer.ggml.scores',
    'f32',
    tokens.map(() => 0),
  ),
  entry('tokenizer.ggml.unknown_token_id', 'u32', idOf('<unk>')),
  entry('tokenizer.ggml.bos_token_id', 'u32', idOf('<s>')),
  entry('tokenizer.ggml.eos_token_id', 'u32', idOf('<|im_end|>')),
  entry('tokenizer.ggml.add_bos_token', 'bool', false),
  entry('tokenizer.ggml.add_space_prefix', 'bool', false),
  entry('tokenizer.chat_template', 'string', CHAT_TEMPLATE),
];

const data = tensors.map(({ values }) => padded(Buffer.concat(values.map((value) => f32(value)))));
const descriptions = tensors.flatMap(({ name, shape }, at) => {
  const offset = data.slice(0, at).reduce((sum, bytes) => sum + bytes.length, 0);
  return [string(name), u32(shape.length), ...shape.map((size) => u64(size)), u32(F32_TENSOR), u64(offset)];
});
const header = [Buffer.from('GGUF'), u32(3), u64(tensors.length), u64(metadata.length)];

/** The bytes of the GGUF file. */
export const tinyModel = Buffer.concat([padded(Buffer.concat([...header, ...metadata, ...descriptions])), ...data]);

/** For `logit_bias`. */
export const CALL_TOKEN = idOf('<tool_call>');
