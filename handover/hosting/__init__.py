"""Where the database meets the host. Actions decide; this makes the browsers follow."""
