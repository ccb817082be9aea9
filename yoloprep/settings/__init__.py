"""Options and recipes, each with its default, limits and help."""
