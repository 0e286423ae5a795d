"""Handover's version. The server's `handover/version.py` is a link to this file."""

VERSION = "0.3.0"
