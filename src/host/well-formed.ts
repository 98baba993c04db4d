import proto from '@temporalio/proto';

interface Writer {
  string: (this: Writer, text: unknown) => Writer;
}

let isInstalled = false;

/**
 * The SDK's protobuf writer turns half of a surrogate pair in a short string into invalid UTF-8. The server refuses
 * that, and a worker stops serving every run. All of Temporal's messages pass this writer, so it is mended there.
 * Payloads are bytes by then, and keep what they had.
 */
export function sendWellFormedText(): void {
  if (isInstalled) return;
  isInstalled = true;
  const writer = Object.getPrototypeOf(proto.temporal.api.common.v1.Payload.encode({})) as Writer;
  const { string } = writer;
  writer.string = function (text) {
    return string.call(this, typeof text === 'string' ? text.toWellFormed() : text);
  };
}
