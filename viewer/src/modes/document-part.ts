import type { State } from '../server/types';
import type { Session } from '../session';
import { Signal } from '../signal';

type Change<Value> = (value: Value) => Value;

/**
 * A part of the document as it will be once this tab's changes are made, so that a quick second
 * click builds on the first.
 */
export class DocumentPart<Name extends 'draft' | 'physics'> {
  /** Fires for this page's own changes; the session tells of all others. */
  readonly changed = new Signal();
  private readonly waiting: Change<State[Name]>[] = [];
  private known: { state: State; value: State[Name] } | null = null;

  constructor(private readonly session: Session, private readonly name: Name) {}

  get value(): State[Name] {
    const { state } = this.session;
    if (this.known?.state !== state) {
      const value = this.waiting.reduce((before, change) => change(before), state[this.name]);
      this.known = { state, value };
    }
    return this.known.value;
  }

  /** Makes one step of the history. */
  change(label: string, change: Change<State[Name]>): void {
    const { session, waiting } = this;
    waiting.push(change);
    session.changePart(this.name, label, (old) => {
      const value = change(old);
      // The reply's state has the change in it already.
      waiting[0] = (): State[Name] => value;
      return value;
    });
    session.queue.add(() => {
      waiting.shift();
      this.announce();
    });
    this.announce();
  }

  private announce(): void {
    this.known = null;
    this.changed.emit();
  }
}
