// What cannot apply to meshwright.exe under Wine, and why.

export const SKIPPED_SUITES = {
  manuals: 'it tests the manual page and the completions in the shells of Linux',
  'out-of-memory': 'it fails allocations through LD_PRELOAD',
};

/** By suite, and by the start of the test's name. */
export const SKIPPED_TESTS = {
};
