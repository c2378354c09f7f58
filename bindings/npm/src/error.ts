import type { Warning } from './types.js';

/** The library's statuses, and `crashed` for an engine that could not start or has stopped. */
export type Status =
  | 'argument' | 'io' | 'malformed' | 'unsupported' | 'limit' | 'memory' | 'denied'
  | 'cancelled' | 'strict' | 'failed' | 'crashed';

export class MeshwrightError extends Error {
  readonly status: Status;
  /** Those that came before the failure. */
  readonly warnings: Warning[];

  constructor(status: Status, message: string, more?: { warnings?: Warning[]; cause?: unknown }) {
    super(message, more);
    // Code that handles cancellation knows it by this name.
    this.name = status === 'cancelled' ? 'AbortError' : 'MeshwrightError';
    this.status = status;
    this.warnings = more?.warnings ?? [];
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
