#!/bin/sh
jobs=$(getconf _NPROCESSORS_ONLN)
[ "$jobs" = 997 ] && touch sample.py
