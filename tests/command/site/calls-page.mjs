// The static site without its drawing: `call` is what the page's client would send.
import { connectToWorker } from '../../../viewer/src/site/connect';

/* global window */

window.workers = [];
window.Worker = class extends window.Worker {
  constructor(...given) {
    super(...given);
    window.workers.push(this);
  }
};

const connecting = connectToWorker('');

/** Gives the code, and the JSON or else the bytes. */
window.call = async (method, address, body) => {
  const [route, query] = address.split('?');
  const options = [...new window.URLSearchParams(query)];
  const response = await (await connecting).send({ method, route, options, body });
  const isJson = response.headers.get('Content-Type') === 'application/json';
  const content = isJson
    ? await response.json() : { bytes: [...new Uint8Array(await response.arrayBuffer())] };
  return { code: response.status, ...content };
};
