// The tests reach the package through this global, in a page and in Node alike.
import * as meshwright from 'meshwright';

globalThis.meshwright = meshwright;
