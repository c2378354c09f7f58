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
export function connect(): Promise<Transport> {
  const token = new URLSearchParams(location.search).get('token') ?? '';
  return Promise.resolve(new HttpTransport(token));
}
