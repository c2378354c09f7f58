import { svg } from './dom';

const CUBE = 'M10 2.5l6.5 3.7v7.6L10 17.5l-6.5-3.7V6.2z';
const RING = 'M10 2.5a7.5 7.5 0 1 0 0 15 7.5 7.5 0 0 0 0-15z';

/** Strokes on a grid of 20 by 20. */
const PATHS = {
  logo: 'M10 2l7 4v8l-7 4-7-4V6zM10 6l4 7H6z',
  inspect: 'M2 10s3-5.5 8-5.5 8 5.5 8 5.5-3 5.5-8 5.5S2 10 2 10z'
    + 'M10 7.7a2.3 2.3 0 1 0 0 4.6 2.3 2.3 0 0 0 0-4.6z',
  hidden: 'M2.5 8s2.8 4.5 7.5 4.5S17.5 8 17.5 8M10 12.5v3M5.5 11.2l-1.7 2.5M14.5 11.2l1.7 2.5',
  bone: 'M4 16l.8-5.6L16.5 3.5 9.6 15.2zM4.8 10.4l4.8 4.8',
  brush: 'M8.5 11L15 3.5a1.4 1.4 0 0 1 2 2L10 12.5'
    + 'M3 16.5c2-.5 1-5 4.5-5a2.5 2.5 0 0 1 2.3 2.7C9.3 17 5.5 17.3 3 16.5z',
  physics: 'M2.5 17h15M4 17v-5.5h5.5V17M12.5 3.5l4.5 2.5-2.5 4.5L10 8z',
  optimize: 'M3 3l5 5M8 4v4H4M17 17l-5-5M12 16v-4h4M17 3l-5 5M12 4v4h4M3 17l5-5M8 16v-4H4',
  open: 'M2.5 15.5v-11h5l2 2h6V9M2.5 15.5L5 9h13l-2.5 6.5z',
  file: 'M5 2.5h6l4 4v11H5zM11 2.5v4h4',
  copy: 'M7 7h9.5v9.5H7zM13 7V3.5H3.5V13H7',
  remove: 'M3.5 5.5h13M8 5.5v-2h4v2M5.5 5.5l.7 11h7.6l.7-11M8.5 8.5v5M11.5 8.5v5',
  download: 'M10 3v9.5M6 9l4 4 4-4M3.5 14v2.5h13V14',
  undo: 'M7 4L3.5 7.5 7 11M3.5 7.5H12a4.2 4.2 0 0 1 0 8.5H8',
  redo: 'M13 4l3.5 3.5L13 11M16.5 7.5H8A4.2 4.2 0 0 0 8 16h4',
  help: `${RING}M7.8 8a2.2 2.2 0 1 1 3.3 1.9c-.7.4-1.1.8-1.1 1.5M10 14v.1`,
  frame: 'M3 7V3h4M13 3h4v4M17 13v4h-4M7 17H3v-4M8 8h4v4H8z',
  wireframe: 'M3.5 3.5h13v13h-13zM10 3.5v13M3.5 10h13M3.5 10L10 3.5M3.5 16.5l13-13'
    + 'M10 16.5l6.5-6.5',
  mesh: `${CUBE}M3.5 6.2L10 10l6.5-3.8M10 10v7.5`,
  normals: 'M3 16.5c4-4.5 10-4.5 14 0M10 13V4M6 14L3 7M14 14l3-7M8.2 5.8L10 4l1.8 1.8',
  grid: 'M6 5h8l4 10H2zM4.4 9h11.2M8.7 5L7.3 15M11.3 5l1.4 10',
  play: 'M6.5 4v12l9.5-6z',
  pause: 'M7 4.5v11M13 4.5v11',
  node: 'M10 4v12M4 10h12',
  camera: 'M2.5 6h10v8h-10zM12.5 9l5-2.5v7l-5-2.5',
  light: 'M7.5 13.5a5 5 0 1 1 5 0zM8 16.5h4',
  chevron: 'M8 5.5l4.5 4.5L8 14.5',
  warning: 'M10 3l7.8 13.5H2.2zM10 8.5v3.5M10 14.3v.1',
  check: `${RING}M6.8 10.2l2.2 2.2 4.2-4.6`,
  close: 'M5 5l10 10M15 5L5 15',
};

export type IconName = keyof typeof PATHS;

export function icon(name: IconName): SVGElement {
  const attributes = { class: 'icon', viewBox: '0 0 20 20', 'aria-hidden': 'true' };
  return svg('svg', attributes, svg('path', { d: PATHS[name] }));
}
