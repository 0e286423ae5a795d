"""Opening a space, and the ways to use one."""
