// The task tokens of a worker's calls, in memory that its relief thread can read. A message for each call would wake
// that thread each time, which costs a twentieth of the worker's own.

/** Room for some ten thousand. Only what is used takes memory. */
const BYTES = 4_000_000;
const [END, TICKS] = [0, 1];
const HEADER_BYTES = 8;
const LENGTH_BYTES = 4;

/** The worker's thread writes. The other reads only while that is held, so neither needs a lock. */
export class SharedTokens {
  private readonly header: Int32Array;
  private readonly bytes: Buffer;

  constructor(readonly memory: SharedArrayBuffer = new SharedArrayBuffer(BYTES)) {
    this.header = new Int32Array(memory, 0, 2);
    this.bytes = Buffer.from(memory, HEADER_BYTES);
  }

  /** It rises with each `replace`, and so tells that the worker's thread is free. */
  get ticks(): number {
    return Atomics.load(this.header, TICKS);
  }

  add(token: Uint8Array): void {
    const at = Atomics.load(this.header, END);
    const end = at + LENGTH_BYTES + token.length;
    if (end > this.bytes.length) return;
    this.bytes.set(token, this.bytes.writeUInt32LE(token.length, at));
    Atomics.store(this.header, END, end);
  }

  replace(tokens: readonly Uint8Array[]): void {
    Atomics.add(this.header, TICKS, 1);
    Atomics.store(this.header, END, 0);
    for (const token of tokens) this.add(token);
  }

  read(): Uint8Array[] {
    const copy = Buffer.from(this.bytes.subarray(0, Atomics.load(this.header, END)));
    const tokens: Uint8Array[] = [];
    for (let at = 0; at + LENGTH_BYTES <= copy.length;) {
      const start = at + LENGTH_BYTES;
      at = start + copy.readUInt32LE(at);
      tokens.push(copy.subarray(start, at));
    }
    return tokens;
  }
}
