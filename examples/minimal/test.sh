#!/bin/sh
got=$(sh ./add.sh 2 3)
if [ "$got" != 5 ]; then
  echo "FAIL: 2 and 3 make 5, not $got"
  exit 1
fi
echo PASS
