#!/usr/bin/env bash
# Prints the Debian packages of the shared libraries that these programs load.
set -euo pipefail
# A package may list a file under /lib that lies under /usr/lib, so only its name is looked for.
ldd "$@" | awk '$2 == "=>" { print "*/" $1 }' | sort -u | xargs dpkg-query --search |
  cut -d: -f1 | grep -v -- '-dev$' | sort -u
