// Tool calls put together from deltas, whose index and id may each be missing, blank or the same for every call.
import { parseJson, type Json } from '../../core/json.js';
import type { AdapterToolCall } from '../adapter.js';

export interface CallDelta {
  index?: number | null;
  id?: string | null;
  function?: { name?: string | null; arguments?: Json } | null;
  extra_content?: Json;
}

export interface ChatCall extends AdapterToolCall {
  index?: number;
  /** Gemini's signature. */
  extra?: Json;
  /** Its name came again after its arguments were whole: an echo, or the start of another call. */
  namedAgain?: boolean;
}

export function chatCall({ index, id, function: called, extra_content: extra }: CallDelta): ChatCall {
  const written = called?.arguments ?? '';
  return {
    index: index ?? undefined,
    id: id?.trim() ? id : undefined,
    name: called?.name ?? '',
    arguments: typeof written === 'string' ? written : JSON.stringify(written),
    extra: extra ?? undefined,
  };
}

function isAnotherCall(call: ChatCall, piece: ChatCall): boolean {
  if (!piece.name || !call.name) return false;
  return piece.name !== call.name || (piece.id !== undefined && call.id !== undefined && piece.id !== call.id);
}

export function addCallDelta(calls: ChatCall[], delta: CallDelta): void {
  const piece = chatCall(delta);
  const candidates = calls.filter(({ index }) => piece.index === undefined || index === piece.index);
  const call = candidates.filter(({ id }) => piece.id !== undefined && id === piece.id).at(-1) ?? candidates.at(-1);
  if (!call || isAnotherCall(call, piece)) {
    if (piece.name || piece.id || piece.arguments) calls.push(piece);
    return;
  }
  call.namedAgain ||= piece.name !== '' && parseJson(call.arguments) !== undefined;
  if (call.namedAgain && piece.arguments.trim()) {
    // The same id with the same arguments is one call sent twice, and must not run twice.
    const isEcho = piece.id !== undefined && piece.arguments === call.arguments;
    if (!isEcho) calls.push({ ...piece, name: call.name });
    return;
  }
  call.id ??= piece.id;
  call.name ||= piece.name;
  call.arguments += piece.arguments;
  call.extra ??= piece.extra;
}
