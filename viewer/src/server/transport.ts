/** Set by build.mjs. The server's page leaves out what only the static site needs. */
declare const IS_SITE: boolean;

/** One call of docs/view-routes.md. */
export interface Call {
  method: 'GET' | 'POST';
  route: string;
  options: [name: string, value: string][];
  body?: BodyInit;
}

/** What carries calls to the editor: HTTP, or messages to a worker in the same browser. */
export interface Transport {
  /** Gives null if the editor cannot be reached. */
  send(call: Call): Promise<Response | null>;
}

/** To the server of `meshwright view`. */
export class HttpTransport implements Transport {
  constructor(private readonly token: string) {}

  async send({ method, route, options, body }: Call): Promise<Response | null> {
    const query = options.map(([name, value]) => `${name}=${encodeURIComponent(value)}`);
    const response = await fetch(`/api/${route}?${query.join('&')}`, {
      method,
      body,
      headers: { 'X-Meshwright-Token': this.token },
      cache: 'no-store',
    }).catch(() => null);
    // A refused token means that another run of the program has taken the port.
    return response?.status === 403 ? null : response;
  }
}

/** The transport for the place that this page was loaded from. */
export async function connect(): Promise<Transport> {
  const token = new URLSearchParams(location.search).get('token') ?? '';
  if (IS_SITE) {
    const { connectToWorker } = await import('../site/connect');
    return connectToWorker(token);
  }
  return new HttpTransport(token);
}
