import type { Schema } from '../core/schema.js';
import { flag, objectOf, remark } from './shapes.js';

/** What a judge or a verification found, with the input that it was given. */
export interface CriticResult<In> {
  successful: boolean;
  feedback: string;
  input: In;
}

export interface Verdict {
  isCorrect: boolean;
  feedback: string;
}

export const verdict: Schema<Verdict> = objectOf({ isCorrect: flag, feedback: remark });

export function criticResult<In>({ isCorrect, feedback }: Verdict, input: In): CriticResult<In> {
  return { successful: isCorrect, feedback, input };
}
