"""What the sockets and HTTP replies of people and agents have in common."""
