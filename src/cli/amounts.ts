import { InvalidArgumentError } from 'commander';

/** Parses an option's value. */
export function positiveNumber(value: string): number {
  if (Number.isFinite(Number(value)) && Number(value) > 0) return Number(value);
  throw new InvalidArgumentError('It must be a number above 0.');
}

export function positiveInteger(value: string): number {
  if (Number.isInteger(Number(value)) && Number(value) > 0) return Number(value);
  throw new InvalidArgumentError('It must be a whole number above 0.');
}
