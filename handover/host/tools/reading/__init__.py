"""The tools that read pages and files."""
