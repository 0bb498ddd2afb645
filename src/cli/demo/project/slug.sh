#!/bin/sh
# Prints a title as it goes in a web address.
printf '%s\n' "$1" | tr '[:upper:] ' '[:lower:]-'
