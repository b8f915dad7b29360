#!/usr/bin/env bash
# What takes too long for every change. Run it before a release, after .ci/run has installed what it needs.
set -euo pipefail
cd "$(dirname "$0")/.."
export CI=true

python3 scripts/dev.py test -m long
MIGRATOR_TEST_KILLS=100 python3 scripts/dev.py test tests/world/test_endings.py
MIGRATOR_NO_FORK=1 python3 scripts/dev.py test -m "" tests/analysis tests/world
.venv/bin/python scripts/check_packaging.py
