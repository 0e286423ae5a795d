"""What the web side and a host both know: the control table, errors, limits and messages. No Django, no I/O."""
