"""From a screen to the bytes that a viewer paints."""
