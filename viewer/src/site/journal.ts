// The calls that made the document, in the browser's storage. All tabs of a site share them.
import type { EditorCall } from './calls';

export interface Entry {
  key: number;
  call: EditorCall;
}

/** A call that was written before it ran, and has not ended. It is always the last. */
export interface Unfinished extends Entry {
  /** How often it has been started. */
  starts: number;
}

export interface Tail {
  entries: Entry[];
  unfinished: Unfinished | undefined;
}

type Mark = Omit<Unfinished, 'call'>;

const PREFIX = 'meshwright ';
const MARK_KEY = 0;

function resultOf<Result>(request: IDBRequest<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => { resolve(request.result); };
    request.onerror = () => { reject(request.error ?? new Error('the storage failed')); };
  });
}

export class Journal {
  private constructor(private readonly database: IDBDatabase) {
    database.onversionchange = () => { database.close(); };
  }

  /** Throws where the browser keeps nothing, or cannot make tabs take turns. */
  static async open(name: string): Promise<Journal> {
    if (!('locks' in navigator)) {
      throw new Error('the page is not served over HTTPS');
    }
    const request = indexedDB.open(PREFIX + name);
    request.onupgradeneeded = () => {
      request.result.createObjectStore('calls', { keyPath: 'key', autoIncrement: true });
      request.result.createObjectStore('mark');
    };
    return new Journal(await resultOf(request));
  }

  /** Deletes this origin's other journals whose names begin so. */
  async removeOthers(beginning: string): Promise<void> {
    for (const { name } of await indexedDB.databases()) {
      if (name?.startsWith(PREFIX + beginning) && name !== this.database.name) {
        indexedDB.deleteDatabase(name);
      }
    }
  }

  /** Only one tab at a time may write. A tab that is closed gives up its turn. */
  async exclusively<Result>(task: () => Promise<Result>): Promise<Result> {
    return await navigator.locks.request(this.database.name, task);
  }

  async after(key: number): Promise<Tail> {
    const transaction = this.database.transaction(['calls', 'mark']);
    const [entries, mark] = await Promise.all([
      resultOf(transaction.objectStore('calls').getAll(IDBKeyRange.lowerBound(key, true))),
      resultOf(transaction.objectStore('mark').get(MARK_KEY)),
    ]) as [Entry[], Mark | undefined];
    const last = mark && entries.pop();
    return { entries, unfinished: last && { ...last, ...mark } };
  }

  /** Writes a call that is about to run. */
  async begin(call: EditorCall): Promise<number> {
    const added = await this.write((calls, mark) => {
      const request = calls.add({ call });
      request.onsuccess = () => mark.put({ key: request.result, starts: 1 }, MARK_KEY);
      return request;
    });
    return added.result as number;
  }

  async beginAgain({ key, starts }: Unfinished): Promise<void> {
    await this.write((_, mark) => mark.put({ key, starts: starts + 1 }, MARK_KEY));
  }

  /** Ends the unfinished call, and removes the entries with those keys, which may include it. */
  async end(needless: IDBKeyRange | undefined): Promise<void> {
    await this.write((calls, mark) => [mark.clear(), needless && calls.delete(needless)]);
  }

  /** Writes a call that has run, in place of the entries with those keys. */
  async add(call: EditorCall, needless: IDBKeyRange | undefined): Promise<number> {
    const added = await this.write((calls, mark) => {
      mark.clear();
      if (needless) {
        calls.delete(needless);
      }
      return calls.add({ call });
    });
    return added.result as number;
  }

  private write<Made>(
    change: (calls: IDBObjectStore, mark: IDBObjectStore) => Made,
  ): Promise<Made> {
    return new Promise((resolve, reject) => {
      const transaction = this.database.transaction(['calls', 'mark'], 'readwrite', {
        durability: 'relaxed',
      });
      transaction.onabort = () => { reject(transaction.error ?? new Error('the storage failed')); };
      try {
        const made = change(transaction.objectStore('calls'), transaction.objectStore('mark'));
        transaction.oncomplete = () => { resolve(made); };
      } catch (error) {
        // Half of a change must not be committed.
        transaction.abort();
        throw error;
      }
    });
  }
}
