import { createHash } from 'node:crypto';

/** Stands in for a renderer: PNG's signature, and then bytes that depend on all of the PDF. */
export function renderFirstPage(pdf: Uint8Array): Uint8Array {
  return Buffer.concat([Buffer.from('89504e470d0a1a0a', 'hex'), createHash('sha512').update(pdf).digest()]);
}
