#!/bin/sh
# embed.sh NAME FILE... prints C that defines the string NAME as the files' text, joined.
set -eu
name=$1
shift
bytes=$(od -An -v -tx1 "$@")
echo "const unsigned char ${name}[] = {"
echo "$bytes" | sed 's/ \([0-9a-f][0-9a-f]\)/0x\1,/g'
echo "0};"
