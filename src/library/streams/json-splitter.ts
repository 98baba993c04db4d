/** Cuts streamed JSON into the texts of its items, and skips any prose or fence around it. */
export class JsonSplitter {
  private depth = 0;
  private inString = false;
  private escaped = false;
  /** JSON starts a line or follows a colon, which tells it from brackets in prose. */
  private mayStart = true;
  /** The depth inside the array whose elements are the items, while we are in it. */
  private listDepth: number | undefined;
  private found = false;
  private buffer = '';
  private completed: string[] = [];

  constructor(private readonly field: string | undefined) {}

  push(text: string): string[] {
    for (const character of text) this.take(character);
    const { completed } = this;
    this.completed = [];
    return completed;
  }

  end(): string[] | string {
    if (this.depth > 0) return 'its JSON is not closed';
    if (this.found) return [];
    return this.field === undefined ? 'it has no JSON' : `it has no array "${this.field}"`;
  }

  private take(character: string): void {
    if (this.inString) {
      this.buffer += character;
      this.inString = this.escaped || character !== '"';
      this.escaped = !this.escaped && character === '\\';
    } else if ('[{'.includes(character) && (this.depth > 0 || this.mayStart)) this.open(character);
    else if (this.depth === 0) this.mayStart = '\n:'.includes(character) || (this.mayStart && /[\s,]/.test(character));
    else if (']}'.includes(character)) this.close(character);
    else if (character === ',' && this.depth === this.listDepth) this.complete();
    else {
      this.buffer += character;
      this.inString = character === '"';
    }
  }

  private startsList(): boolean {
    if (this.field === undefined) return this.depth === 0;
    if (this.depth !== 1) return false;
    const key = this.buffer.trimEnd().slice(0, -1).trimEnd();
    // Outside the list only the latest key matters, and all before it would be copied for each array.
    this.buffer = '';
    return key.endsWith(JSON.stringify(this.field));
  }

  private open(bracket: string): void {
    if (this.depth === 0) this.buffer = '';
    if (bracket === '[' && this.listDepth === undefined && this.startsList()) {
      this.listDepth = this.depth + 1;
      this.found = true;
      this.buffer = '';
    } else this.buffer += bracket;
    this.depth++;
  }

  private close(bracket: string): void {
    const closesList = this.depth === this.listDepth;
    this.depth--;
    if (closesList) {
      this.listDepth = undefined;
      return this.complete();
    }
    this.buffer += bracket;
    if (this.depth === this.listDepth || (this.depth === 0 && this.field === undefined)) this.complete();
  }

  private complete(): void {
    if (this.buffer.trim() !== '') this.completed.push(this.buffer);
    this.found = true;
    this.buffer = '';
  }
}
