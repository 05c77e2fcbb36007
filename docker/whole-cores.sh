#!/usr/bin/env bash
# Prints compose.yaml's variables: half of this machine's cores for each server, each core with
# all its hardware threads. A neighbour on the other thread would change the timings.
set -euo pipefail

lscpu --parse=CPU,CORE,SOCKET --online | awk -F, '
  /^#/ { next }
  {
    core = $3 ":" $2
    if (!(core in position)) position[core] = count++
    threads[position[core]] = threads[position[core]] "," $1
  }
  END {
    if (count < 2) { print "two servers need two cores" >"/dev/stderr"; exit 1 }
    half = int(count / 2)
    for (i = 0; i < half; i++) { a = a threads[i]; b = b threads[count - half + i] }
    printf "CORES_A=%s\nCORES_B=%s\n", substr(a, 2), substr(b, 2)
  }'
