/** A heading and what stands under it. */
export interface MarkdownSection {
  heading: string;
  /** The text of each list item. */
  bullets: string[];
  /** Everything under the heading. */
  text: string;
}

// The lookaheads keep a line that `.` cannot cross, as with a lone carriage return, from being tried at each split.
const HEADING = /^ {0,3}(#{1,6})[ \t]+(?![ \t])(.*)$/;
const BULLET = /^\s*(?:[-*+]|\d+[.)])\s+(?!\s)(.*)$/;
const FENCE = /^\s*(`{3,}(?!`)|~{3,}(?!~))(.*)$/;

/** Cuts Markdown into sections at headings of one level, however the text is divided into deltas. */
export class MarkdownSplitter {
  private partialLine = '';
  private section: MarkdownSection | undefined;
  private found = false;
  private hasProse = false;
  /** The marks that opened the code block in which we are. */
  private codeFence: string | undefined;
  /** Models like to put a whole answer in a fence. */
  private wrapped = false;

  constructor(private readonly level: number) {}

  push(text: string): MarkdownSection[] {
    this.partialLine += text;
    if (!text.includes('\n')) return [];
    const lines = this.partialLine.split(/\r?\n/);
    this.partialLine = lines.pop() ?? '';
    return lines.flatMap((line) => this.take(line));
  }

  end(): MarkdownSection[] | string {
    const last = [...this.take(this.partialLine), ...this.close()];
    return this.found || !this.hasProse ? last : `it has no heading that starts with "${'#'.repeat(this.level)} "`;
  }

  private close(): MarkdownSection[] {
    const { section } = this;
    this.section = undefined;
    return section ? [{ ...section, text: section.text.trim() }] : [];
  }

  private take(line: string): MarkdownSection[] {
    const [, fence = '', language = ''] = FENCE.exec(line) ?? [];
    const bare = language.trim() === '';
    this.hasProse ||= line.trim() !== '';
    if (this.codeFence) {
      if (bare && fence.startsWith(this.codeFence)) this.codeFence = undefined;
    } else if (fence && (!this.section || (this.wrapped && bare))) {
      this.wrapped = !this.wrapped;
      return this.close();
    } else if (fence) {
      this.codeFence = fence;
    } else {
      const [, marks, heading = ''] = HEADING.exec(line) ?? [];
      if (marks && marks.length <= this.level) return this.begin(marks.length, heading.trim());
      const bullet = BULLET.exec(line)?.[1];
      if (bullet) this.section?.bullets.push(bullet.trim());
    }
    if (this.section) this.section.text += `${line}\n`;
    return [];
  }

  private begin(level: number, heading: string): MarkdownSection[] {
    const closed = this.close();
    if (level === this.level) {
      this.section = { heading, bullets: [], text: '' };
      this.found = true;
    }
    return closed;
  }
}
