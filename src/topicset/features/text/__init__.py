"""From texts to weighted words."""
