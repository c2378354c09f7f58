/** After this long a pause, the next letter begins a new name. */
const PAUSE_MILLISECONDS = 1000;

/** Gathers the keys with which somebody types the start of a name in a list. */
export class TypeAhead {
  private text = '';
  private typedAt = -Infinity;

  /**
   * Gives all that has been typed, in lower case, or null if the key is no part of it. Only a
   * letter or a digit begins a name, so that Space and punctuation otherwise stay shortcuts.
   */
  take({ key, ctrlKey, metaKey, timeStamp }: KeyboardEvent): string | null {
    const isTyping = timeStamp - this.typedAt < PAUSE_MILLISECONDS;
    if (isTyping && key === 'Backspace') {
      this.text = this.text.slice(0, -1);
      this.typedAt = timeStamp;
      return this.text;
    }
    if (ctrlKey || metaKey || !(isTyping ? /^.$/u : /^[\p{L}\p{N}_]$/u).test(key)) {
      return null;
    }
    this.text = (isTyping ? this.text : '') + key.toLowerCase();
    this.typedAt = timeStamp;
    return this.text;
  }
}
