"""Where the database meets the hosts. Actions decide what is true of a space; this makes its browser follow."""
