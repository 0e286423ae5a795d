"""General helpers that know nothing of Handover or Django."""
