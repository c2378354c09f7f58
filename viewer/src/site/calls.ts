// What the site must know of the routes: which calls make earlier ones needless.
import type { EditorCall } from '../../../bindings/npm/src/browser/editor';

export type { EditorCall };

/** Routes that are called for every frame or move of the pointer, and the option that varies. */
const STREAMED: Partial<Record<string, string>> = { pose: 'time', morph: 'weight', drag: 'to' };

export function isStreamed({ route }: EditorCall): boolean {
  return STREAMED[route] !== undefined;
}

/** Whether nothing before this call has any effect on the document. */
export function startsAfresh({ route }: EditorCall): boolean {
  return route === 'open';
}

/** Whether `call` alone does what `last` and then `call` do. */
export function replaces(call: EditorCall, last: EditorCall): boolean {
  const steadyPart = ({ route, options }: EditorCall): string => JSON.stringify([
    route,
    options.map(([name, value]) => (name === STREAMED[route] ? name : [name, value])),
  ]);
  return isStreamed(call) && steadyPart(call) === steadyPart(last);
}

/** Each tab's editor numbers its documents in its own way, so that check is not repeated. */
export function repeatable(call: EditorCall): EditorCall {
  return { ...call, options: call.options.filter(([name]) => name !== 'document') };
}

export function jsonResponse(value: object, status = 200): Response {
  const headers = { 'Content-Type': 'application/json' };
  return new Response(JSON.stringify(value), { status, headers });
}

export function failure(status: string, message: string): Response {
  return jsonResponse({ status, message }, 422);
}

export async function messageIn(failed: Response): Promise<string> {
  return (await failed.json() as { message: string }).message;
}
