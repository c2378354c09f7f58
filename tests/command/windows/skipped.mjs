// What cannot apply to meshwright.exe under Wine, and why.

const LINKS = 'Wine shows a symbolic link as its target, and a broken one as nothing';
const NO_SIGPIPE = 'Windows has no SIGPIPE: the write fails';

export const SKIPPED_SUITES = {
  manuals: 'it tests the manual page and the completions in the shells of Linux',
  'out-of-memory': 'it fails allocations through LD_PRELOAD and a program for Linux',
};

/** By suite, and by the start of the test's name. */
export const SKIPPED_TESTS = {
  'failed-writes': {
    'even a kill leaves nothing': 'it needs LD_PRELOAD and O_TMPFILE',
    'a limit on the size of files': 'Windows has no such limit',
    'a closed pipe ends the program': NO_SIGPIPE,
    'a warning that meets a closed pipe': NO_SIGPIPE,
  },
  folders: {
    'a bad file is named': LINKS,
    'Ctrl-C leaves whole files': 'it needs a FIFO; windows/paths has its counterpart',
  },
  overwrites: {
    'side files take other names, and keep to them: convert copy.obj box.OBJ':
      'box.OBJ and box.obj are one file',
    'a side file is never written through a link': LINKS,
  },
};
