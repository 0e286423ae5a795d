"""The pages and sockets that people use."""
