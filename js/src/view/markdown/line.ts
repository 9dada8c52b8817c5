/** A cursor over the start of a line, counting columns with a tab stop every four. */
export class Line {
  #column = 0;

  constructor(public rest: string) {}

  /** What follows the indentation. */
  get content(): string {
    return this.rest.replace(/^[ \t]+/, "");
  }

  get indent(): number {
    let column = this.#column;
    for (const character of this.rest) {
      if (character === " ") column++;
      else if (character === "\t") column += 4 - (column % 4);
      else break;
    }
    return column - this.#column;
  }

  /** Skips up to so many columns of indentation. What is left of a tab becomes spaces. */
  skip(columns: number): void {
    for (let left = columns; left > 0; left--) {
      if (this.rest[0] === "\t") this.rest = " ".repeat(4 - (this.#column % 4)) + this.rest.slice(1);
      if (this.rest[0] !== " ") return;
      this.rest = this.rest.slice(1);
      this.#column++;
    }
  }

  /** Skips the indentation and a marker of this length. */
  takeMarker(length: number): void {
    this.#column += this.indent + length;
    this.rest = this.content.slice(length);
  }

  takeQuoteMarker(): boolean {
    if (this.indent > 3 || this.content[0] !== ">") return false;
    this.takeMarker(1);
    this.skip(1);
    return true;
  }
}
