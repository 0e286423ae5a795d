"""The login of a browser that was started from a profile: putting it in, and following how it changes."""
