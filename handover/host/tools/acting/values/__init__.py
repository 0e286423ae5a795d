"""A field's value: spelling it as the field needs, and checking afterwards that the field holds it."""
