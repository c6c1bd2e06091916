"""What the searches of texts and of tables share."""
