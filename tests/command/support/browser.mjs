// Debian's Chromium, which needs no display or GPU.
import { chromium } from 'playwright-core';

/**
 * A headless browser with WebGL in software. The caller closes it. One that `draws` nothing
 * still compiles shaders and lays pages out, at a part of the cost, but its screenshots are blank.
 */
export function launch({ draws = true } = {}) {
  return chromium.launch({
    executablePath: process.env.MESHWRIGHT_BROWSER ?? '/usr/bin/chromium',
    // Chromium's sandbox cannot start as root, which is how containers run the tests.
    chromiumSandbox: false,
    args: ['--use-angle=swiftshader', '--enable-unsafe-swiftshader',
      ...(draws ? [] : ['--disable-gl-drawing-for-tests'])],
  });
}
