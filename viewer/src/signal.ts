/** Tells its listeners, in the order that they came, that something has happened. */
export class Signal<Details extends unknown[] = []> {
  private readonly listeners: ((...details: Details) => void)[] = [];

  on(listener: (...details: Details) => void): void {
    this.listeners.push(listener);
  }

  emit(...details: Details): void {
    for (const listener of this.listeners) {
      listener(...details);
    }
  }
}
