# shellcheck shell=bash
# What the wheel's scripts share.

# shellcheck source=packaging/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../common.sh"

need_conda_packages python python=3.11 pip numpy scikit-build-core auditwheel python-build mypy \
  pytest
python=$MESHWRIGHT_CACHE/tools/python/bin/python

# The platform tag of each target's wheel.
declare -A platforms=(
  [linux]=manylinux_2_28_x86_64
  [windows]=win_amd64
  [macos-arm64]=macosx_11_0_arm64
  [macos-x64]=macosx_11_0_x86_64
)

# wheel_of TARGET
wheel_of() {
  echo "$root/dist/meshwright-$version-py3-none-${platforms[$1]}.whl"
}

# install_package FOLDER PIP_ARGUMENT... makes a virtual environment that borrows NumPy and the
# tools, and installs in it.
install_package() {
  "$python" -m venv --system-site-packages --without-pip "$1"
  quietly "$1/bin/python" -m pip install --no-index --no-build-isolation --no-cache-dir "${@:2}"
}
