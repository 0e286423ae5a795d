"""A ready agent: it does the tasks that people type, with a model of your choice. Needs the `worker` extra."""
