"""Emscripten's configuration: where packaging/common.sh has put the tools."""

import os

TOOLS: str = os.environ["MESHWRIGHT_CACHE"] + "/tools"
LLVM_ROOT: str = TOOLS + "/emscripten/bin"
BINARYEN_ROOT: str = TOOLS + "/binaryen"
NODE_JS: str = TOOLS + "/emscripten/bin/node"
