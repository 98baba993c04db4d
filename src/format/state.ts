// The interpreter's position as data: what continue-as-new carries. Stored format.
import type { Failure } from '../core/failure.js';
import type { Json } from '../core/json.js';
import type { RunUsage, UsageTotal } from '../core/usage.js';
import type { TraceRecord } from './journal.js';
import type { SavedLedger } from './ledger.js';

/** A message and the index of the link before it, or -1. Transcripts share their prefixes. */
export interface SavedLink {
  parent: number;
  at: number;
  message: Json;
}

export interface SavedSession {
  /** The index of the transcript's last link, or -1. */
  transcript: number;
  pendingResults: Json;
  model?: string;
  params: Json;
  tools: string[];
}

/** Stored values by name. A name without a value was removed. */
export type SavedWrites = ([name: string, value: Json] | [name: string])[];

export interface SavedVisit {
  id: string;
  calls: number;
  counts: [string, number][];
}

export interface GraphFrame {
  kind: 'graph';
  name: string;
  /** The node that the graph is in, or is about to enter. */
  node: string;
  /** That node's input if it is yet to be entered, and otherwise its visit. */
  position: { input: Json } | { visit: SavedVisit };
  session: SavedSession;
  iterations: number;
  usage: UsageTotal;
  /** What `rewindWhen` goes back to. */
  entry?: { session: SavedSession; storage: SavedWrites; iterations: number };
}

export interface AttemptFrame {
  kind: 'attempt';
  name: string;
  before: SavedSession;
}

export type SavedBranch =
  { output: Json; writes: SavedWrites; session?: SavedSession; iterations: number } | { error: Failure };

export interface MapFrame {
  kind: 'map';
  name: string;
  /** The branches that have ended, from index 0. */
  done: SavedBranch[];
  /** The items after those. */
  items: Json[];
}

export type Frame = GraphFrame | AttemptFrame | MapFrame;

/** Where a message's turn began. */
export interface TurnMark {
  id: string;
  number: number;
  /** The hash of the prompt before it. */
  prompt: string;
}

export interface SavedTurns {
  /** Oldest first. */
  marks: TurnMark[];
  /** The number of the first turn that the present one replaces. */
  replaced?: number;
  /** The tools that wrote in the replaced turns, and so may not write in this one. */
  barred: string[];
}

export interface RunState {
  agentInput: Json;
  root: SavedVisit;
  /** Outermost first. */
  frames: Frame[];
  links: SavedLink[];
  session: SavedSession;
  iterations: number;
  storage: SavedWrites;
  usage: RunUsage;
  trace: TraceRecord[];
  lastMessageId?: string;
  turns?: SavedTurns;
  ledger?: SavedLedger;
  /** The outermost saga that is open, so that it can be undone before it has been entered again. */
  saga?: { visit: SavedVisit; path: string };
  /** As the agent's schema has parsed it. */
  caller?: Json;
  /** By the hash of a topic and a key, the turn of the last event taken. */
  eventTurns?: [string, number][];
}
