// One model call's text, from heartbeats and then from the recorded reply, with nothing lost or said twice.
import type { LiveText } from '../../format/calls.js';
import type { TextProgress } from './cursor.js';

/** One event to deliver, and the progress after it. */
export interface TextStep {
  event: { type: 'restart' } | { type: 'textDelta'; text: string };
  progress: TextProgress;
}

const FNV_BASIS = 0x811c9dc5;
const FNV_PRIME = 0x01000193;
const STREAM_ID_CHARACTERS = 8;

export const RESTART: TextStep = { event: { type: 'restart' }, progress: ['', 0, FNV_BASIS] };

/** FNV-1a, because it can go on from a cursor without the text before. */
function hashOn(hash: number, text: string): number {
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), FNV_PRIME) >>> 0;
  return hash;
}

function append([, length, hash]: TextProgress, stream: string, text: string): TextStep[] {
  if (text === '') return [];
  return [{ event: { type: 'textDelta', text }, progress: [stream, length + text.length, hashOn(hash, text)] }];
}

export function stepsToHeartbeat(delivered: TextProgress | undefined, live: LiveText): TextStep[] {
  const progress = delivered ?? RESTART.progress;
  const [known, length] = progress;
  const stream = live.stream.slice(0, STREAM_ID_CHARACTERS);
  if (length > 0 && known !== stream) return [RESTART, ...stepsToHeartbeat(undefined, live)];
  // A heartbeat holds only the end of a long text. The gap before it is filled when the call ends.
  if (live.offset > length) return [];
  return append(progress, stream, live.text.slice(length - live.offset).replace(/[\ud800-\udbff]$/, ''));
}

export function stepsToReply(delivered: TextProgress | undefined, text: string): TextStep[] {
  const progress = delivered ?? RESTART.progress;
  const [stream, length, hash] = progress;
  if (length <= text.length && hashOn(FNV_BASIS, text.slice(0, length)) === hash)
    return append(progress, stream, text.slice(length));
  return [RESTART, ...stepsToReply(undefined, text)];
}
