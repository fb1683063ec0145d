"""From bytes and tokens to ids."""
