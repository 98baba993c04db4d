// Which of a turn's replies, and of a run's output, are on the page already.

/** A conversation cuts a reply only near its limit of 200 KB, and a character has six bytes at most. */
const SHORTEST_CUT_REPLY = 20_000;

export class Replies {
  /** What models have written on the page, and no reply has repeated yet. Oldest first. */
  private unclaimed: string[] = [];
  private readonly given: string[] = [];

  get hasSaidAnything(): boolean {
    return this.unclaimed.length > 0 || this.given.length > 0;
  }

  noteModelText(text: string): void {
    if (text.trim() !== '') this.unclaimed.push(text);
  }

  beginTurn(): void {
    this.unclaimed = [];
  }

  /** After a reset, the run may give its replies again. */
  expectAgain(): void {
    this.unclaimed.unshift(...this.given.splice(0));
  }

  /** What a reply adds to the page. Each text of a model stands for one reply, so two equal replies are two. */
  newIn(reply: string): string {
    this.given.push(reply);
    const said = reply.trim();
    const last = this.unclaimed.at(-1)?.trim();
    if (last !== undefined) {
      const wasCut = said.length > SHORTEST_CUT_REPLY && last.startsWith(said.slice(0, -1));
      // What a node has added stands in a part of its own, if it begins a line.
      const hasFooter = said.startsWith(last) && /^\s*\n/.test(said.slice(last.length));
      if (wasCut || hasFooter) {
        this.unclaimed.pop();
        return wasCut ? '' : said.slice(last.length);
      }
    }
    const earlier = this.unclaimed.findLastIndex((text) => text.trim() === said);
    if (earlier < 0) return reply;
    this.unclaimed.splice(earlier, 1);
    return '';
  }

  /** The same for the output, which is often the last reply again. */
  newInOutput(output: string): string {
    return output === this.given.at(-1) ? '' : this.newIn(output);
  }
}
