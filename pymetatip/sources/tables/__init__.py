"""What the columns and rows of a plain table mean."""
